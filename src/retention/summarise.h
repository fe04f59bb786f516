/* Rewrites the lines of a log as one summary for each day and combination. */
#pragma once

#include <sys/types.h>

#include "events/schema.h"

/*
 * Reads the first `size` bytes of `log`, and appends their summaries to `draft`. `covered` is set
 * to how many bytes those replace, which is all of them except a last line with no line end.
 * Malformed lines are copied byte for byte and blank ones dropped. Returns 0 or an errno value.
 */
MUST_CHECK int summarise(const struct schema *schema, int log, off_t size, int draft,
                         off_t *covered);
