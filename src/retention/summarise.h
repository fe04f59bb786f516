/* Rewrites the lines of a log as one summary for each day and combination. */
#pragma once

#include <sys/types.h>

#include "events/schema.h"

/*
 * Reads the first `size` bytes of `log`, and appends to `draft` what stands for the first
 * `covered` of them: all but a line without its end. Malformed lines are copied byte for byte and
 * blank ones dropped. Returns 0 or an errno value.
 */
MUST_CHECK int summarise(const struct schema *schema, int log, off_t size, int draft,
                         off_t *covered);
