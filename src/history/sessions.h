/*
 * The figures for all time that count sessions, where a session is one log. A figure that
 * history/withhold.h withholds is HISTORY_NULL.
 */
#pragma once

#include "history/history.h"

enum { SESSIONS_DAY_GROUPS = 4 };

struct sessions_group {
    int first_day, last_day; /* numbers of active days; the last group has 0 for no end */
    uint64_t sessions;
};

struct sessions_reach {
    struct text view;
    uint64_t opened, engaged;
};

struct sessions_step {
    struct text from, to;
    uint64_t count;
};

struct sessions {
    uint64_t total;
    /* Those that are missing from the steps or the reach; report/data.h says why. */
    uint64_t unordered, unfollowed, unfollowed_engagement;
    struct sessions_group groups[SESSIONS_DAY_GROUPS];
    struct sessions_reach *reach; /* for each view */
    size_t view_count;
    struct sessions_step *steps; /* between two different views; rare ones are left out */
    size_t step_count;
};

/* False if memory has run out. They are to be freed either way, before the schema. */
MUST_CHECK bool sessions_make(struct sessions *sessions, const struct tally *tally,
                              uint64_t threshold);

/* The visitors who were active on two days or more, or HISTORY_NULL. */
uint64_t sessions_returned_visitors(const struct tally *tally, uint64_t threshold);

void sessions_free(struct sessions *sessions);
