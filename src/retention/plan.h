/* Which logs a reclaim takes, and in what order. Planning changes nothing. */
#pragma once

#include <time.h>

#include "store/log.h"

struct plan_rules {
    time_t now;
    uint64_t idle_seconds;    /* 0 takes every log */
    uint64_t max_age_seconds; /* UINT64_MAX for no limit */
    uint64_t over_bytes;      /* UINT64_MAX for no limit */
    uint64_t keep;            /* UINT64_MAX for no limit */
};

/* In the order in which they are taken. */
enum plan_reason {
    PLAN_IDLE,
    PLAN_TOO_OLD,
    PLAN_TOO_LARGE,
    PLAN_ONE_BATCH, /* and idle for a minute: most likely a client that kept no cookie */
    PLAN_LONGEST_IDLE,
    PLAN_REASONS,
};

/* Logs are taken in this order first, and by their reason within it. */
enum plan_urgency {
    PLAN_DUE,        /* it goes, however few logs there are */
    PLAN_SPARE,      /* it goes if there are too many */
    PLAN_LAST_RESORT /* the same, but it goes last, as its visit may be cut short */
};

struct plan_candidate {
    struct log_place place;
    enum plan_reason reason;
    enum plan_urgency urgency;
    bool never_pauses; /* it has been due since before midnight, and in use all that time */
    off_t size;
    struct timespec written; /* the file's time */
    time_t active; /* the earlier of that and its last line's time, as copying renews the file's */
};

struct plan {
    struct plan_rules rules;
    struct plan_candidate *candidates; /* every log that could be opened */
    size_t length;
    size_t next;
    uint64_t remaining_logs; /* the caller counts it down for each that goes */
    uint64_t unreadable_logs;
    int error; /* the cause for one of the unreadable logs */
};

/* Returns 0 or an errno value. The plan is to be freed either way. */
MUST_CHECK int plan_make(struct plan *plan, const struct root *root, struct plan_rules rules);

/*
 * Whether another log is to be taken. If one could not be, a later one may have to go in its place.
 */
bool plan_has_next(const struct plan *plan);
const struct plan_candidate *plan_take_next(struct plan *plan);

/*
 * Call it with the log locked. False if the log has been written since the plan was made, and need
 * no longer be taken.
 */
bool plan_still_wants(const struct plan *plan, const struct plan_candidate *candidate,
                      const struct log *log);

/* How many candidates will have been tried in the end, if all that are still due can be taken. */
size_t plan_expected_length(const struct plan *plan);

void plan_free(struct plan *plan);
