/* Shrinks one log and changes no total. store/rewrite.h says what other writers can rely on. */
#pragma once

#include "events/schema.h"
#include "store/log.h"

enum compact_result {
    COMPACT_SHRUNK,
    COMPACT_NOT_NEEDED, /* it is small enough, or missing */
    COMPACT_NO_GAIN,    /* it is all summaries and malformed lines already */
    COMPACT_BUSY,       /* it stayed locked, or open in a writer that takes no lock */
    COMPACT_FAILED,
};

struct compact_outcome {
    enum compact_result result;
    uint64_t saved_bytes;
    int error; /* with COMPACT_FAILED, for log_error_text */
};

/*
 * Compacts the log if it is over `over_bytes`. The root must be open. It prints
 * nothing, and waits a few seconds at most.
 */
MUST_CHECK struct compact_outcome compact_log(const struct root *root, struct log_place place,
                                              const struct schema *schema, uint64_t over_bytes);
