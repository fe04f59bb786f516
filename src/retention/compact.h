/* Shrinks one log and changes no total. store/rewrite.h says what other writers can rely on. */
#pragma once

#include "events/schema.h"
#include "store/log.h"

struct compact_totals {
    uint64_t shrunk_logs;
    uint64_t unshrinkable_logs; /* they are all summaries and malformed lines already */
    uint64_t saved_bytes;
};

/*
 * Compacts the log if it is over `over_bytes`, and adds the outcome to `totals`. The root must be
 * open. It prints nothing, and waits a few seconds at most. LOG_BUSY if the log stayed locked, or
 * open in a writer that takes no lock.
 */
MUST_CHECK int compact_log(const struct root *root, struct log_place place,
                           const struct schema *schema, uint64_t over_bytes,
                           struct compact_totals *totals);
