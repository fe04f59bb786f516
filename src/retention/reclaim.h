/*
 * Adds logs to the ledger and deletes them, each exactly once. It works in short rounds, each
 * under the exclusive ledger lock, and each of them also finishes what an earlier one left:
 *
 *   1. Take a log (store/taken.h), holding its own lock for just that rename.
 *   2. Read it, and archive it if asked to. Go on with the next until the round is full.
 *   3. Sync the renames, then save the ledger with the round's number. This is the commit.
 *   4. Delete them.
 *
 * Erased logs join a round at step 2, and are never archived.
 */
#pragma once

#include "base/problem.h"
#include "base/progress.h"
#include "retention/plan.h"
#include "tally/analyser.h"

struct reclaim_request {
    const struct root *root;
    struct analyser_options gathered;
    struct plan_rules rules;
    int archive; /* from archive_open, or -1 */
    bool dry_run;
    bool erased_only;          /* leaves every other log as it is, whatever the rules */
    bool erases_dates;         /* removes every date from the ledger */
    struct progress *progress; /* may be NULL */
};

struct reclaim_outcome {
    uint64_t taken_logs[PLAN_REASONS];
    uint64_t erased_logs;
    uint64_t resumed_logs; /* taken by an earlier run, which did not finish */
    /* What went into the ledger. */
    uint64_t logs, bytes, events, malformed_lines, unfinished_lines;

    bool erased_dates; /* the ledger had dates, and `erases_dates` removed them */

    uint64_t remaining_logs;
    uint64_t busy_logs;
    uint64_t failed_logs;           /* they could not be read, taken or deleted */
    int error;                      /* why one of those failed, for analyser_error_text */
    uint64_t cluttered_directories; /* of reclaimed logs, kept for the other files in them */
};

/* True even if some logs were busy or failed. No count is lost whatever the result. */
MUST_CHECK bool reclaim(const struct reclaim_request *request, struct reclaim_outcome *outcome,
                        struct problem *problem);

/* Adds only the erased logs to the ledger, and deletes them. False if any of them is left. */
MUST_CHECK bool reclaim_erased(const struct root *root, struct analyser_options gathered,
                               struct problem *problem);
