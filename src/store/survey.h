/*
 * Quick looks over a whole hosted root, which take no lock and need no schema. A function that
 * returns an int gives 0 or an errno value.
 */
#pragma once

#include <time.h>

#include "store/root.h"

struct survey_names {
    uint64_t ids;    /* entries that are named like an ID, so at least as many as there are logs */
    uint64_t erased; /* logs that no reclaim has come to yet */
};

/* Reads only the root's own listing, which is over ten times as fast as root_count_logs. */
MUST_CHECK int survey_names(const struct root *root, struct survey_names *names);

/* How late a deletion may be before it is a problem. */
enum { SURVEY_LINE_GRACE_SECONDS = 24 * 60 * 60, SURVEY_ERASED_GRACE_SECONDS = 60 * 60 };

struct survey {
    uint64_t logs;         /* as root_count_logs counts them */
    uint64_t overdue_logs; /* they begin with a line that is too old, or were erased too long ago */
    uint64_t erased_bytes; /* that are still on the disk */
};

/* Reads the start of each log. `max_age_seconds` is 0 if a line may be of any age. */
MUST_CHECK int survey_logs(const struct root *root, uint64_t max_age_seconds, time_t now,
                           struct survey *survey);
