/* Reads a list of logs on every core. */
#pragma once

#include "base/progress.h"
#include "events/schema.h"
#include "store/ledger.h"
#include "store/log_list.h"

struct scan_coverage {
    uint64_t logs; /* those that exist, readable or not */
    uint64_t unreadable_logs;
    uint64_t full_logs;      /* too near the cap to be sure of taking another line */
    uint64_t compacted_logs; /* with a summary */
    uint64_t bytes;
    int error; /* why one of the unreadable logs was, for log_error_text */
};

struct scan {
    const struct root *root;
    const struct schema *schema;
    uint64_t max_log_bytes;
    struct progress *progress; /* may be NULL */
};

/* Adds to `sums` and `coverage`. False if a table is full or memory has run out. */
MUST_CHECK bool scan_logs(const struct scan *scan, const struct log_list *logs, struct ledger *sums,
                          struct scan_coverage *coverage);
