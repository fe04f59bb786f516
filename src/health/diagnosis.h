/*
 * What the pool tells `usagelog status`, as JSON:
 *
 *     {"recording": true, "outcomes": {"written": 12, ...},
 *      "problems": [{"name": ..., "problem": ..., "remedy": ...}, ...]}
 *
 * The pool words its own problems, so a command of another version can show them all.
 */
#pragma once

#include "service/service.h"

/* False for want of memory. */
MUST_CHECK bool diagnosis_write(const struct service *service, struct buffer *text);
