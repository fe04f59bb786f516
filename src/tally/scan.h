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
    int error; /* why one of the unreadable logs was, for analyser_error_text */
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
 * Adds to `section` and `coverage`. A log that the figures have no room for is an unreadable one.
 * `met` has the inodes of the directories whose logs have been added, under whatever name: those
 * are passed over, and it gains the rest. False if memory has run out.
 */
MUST_CHECK bool scan_logs(const struct scan *scan, const struct log_list *logs,
                          struct section *section, struct scan_coverage *coverage,
                          struct scan_inodes *met);

void scan_coverage_add(struct scan_coverage *coverage, const struct scan_coverage *more);
