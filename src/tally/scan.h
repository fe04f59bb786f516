/* Reads a list of logs on every core. */
#pragma once

#include "base/progress.h"
#include "store/log_list.h"
#include "tally/analyser.h"

struct scan_coverage {
    uint64_t logs; /* those that exist, readable or not */
    uint64_t unreadable_logs;
    uint64_t full_logs;      /* too near the cap to be sure of taking another line */
    uint64_t compacted_logs; /* with a summary */
    uint64_t bytes;
    int error; /* the cause for one of the unreadable logs, for analyser_error_text */
};

/* A zeroed one is empty. The caller frees `inodes`. */
struct scan_inodes {
    ino_t *inodes; /* in order */
    size_t length;
};

struct scan {
    const struct root *root;
    uint64_t max_log_bytes;
    struct analyser_options options;
    const struct sections *stored; /* those of the root's ledger */
    struct progress *progress;     /* may be NULL */
};

/*
 * Adds the logs to `section` and `coverage`. A log that would pass the limits of the figures counts
 * as unreadable. `seen` has the inodes of the directories that have been read already, perhaps
 * under another name. Those are skipped, and the others are added to it. False if memory has run
 * out.
 */
MUST_CHECK bool scan_logs(const struct scan *scan, const struct log_list *logs,
                          struct section *section, struct scan_coverage *coverage,
                          struct scan_inodes *seen);

void scan_coverage_add(struct scan_coverage *coverage, const struct scan_coverage *more);
