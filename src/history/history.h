/*
 * A tally over time: its periods, its cohorts, and what has no date. All of it may be shown, since
 * every date in it is at one of the cuts of history/cuts.h.
 */
#pragma once

#include "tally/tally.h"

enum history_unit { HISTORY_DAY, HISTORY_WEEK, HISTORY_MONTH, HISTORY_UNIT_COUNT };

enum { HISTORY_DEFAULT_THRESHOLD = 5 };

/* A figure that cannot be known, or is withheld. */
#define HISTORY_NULL UINT64_MAX

struct period {
    int from, to; /* its first and last day */
    /* HISTORY_NULL unless it is one calendar day, week or month. */
    uint64_t visitors, engaged_visitors;
    uint64_t new_visitors, visitor_days;
    struct row totals;  /* a column is an index in the tally's totals */
    struct row funnels; /* read it with history_funnel_sessions */
};

/* The visitors whose first day is in its weeks. */
struct cohort {
    int from, to;
    uint64_t visitors;
    size_t week_count; /* those up to the week of the last event */
    /* In the week after their own first, the next, and so on. HISTORY_NULL under the threshold. */
    uint64_t returned[FIGURES_COHORT_WEEKS], engaged[FIGURES_COHORT_WEEKS];
};

struct history_request {
    enum history_unit unit;
    uint64_t min_sessions; /* a local install's own data has no threshold, whatever this is */
    int since, until;      /* only what touches these days is given; DATE_NONE leaves an end open */
};

struct history {
    const struct tally *tally;
    enum history_unit unit;
    uint64_t threshold;
    bool is_too_quiet;      /* there are events, but too few visitors for any date */
    struct period *periods; /* in order, with no gap */
    size_t period_count;
    struct cohort *cohorts;
    size_t cohort_count;
    struct row undated; /* as a period's totals */
};

/*
 * The tally has FIGURES_DATES, and is borrowed. False if memory has run out. The history is to be
 * freed either way.
 */
MUST_CHECK bool history_make(struct history *history, const struct tally *tally,
                             const struct history_request *request);

/* `funnel` is an index in the schema's funnels, and `step` counts from 0. */
uint64_t history_funnel_sessions(const struct period *period, size_t funnel, size_t step);

/* "day", "week" or "month". */
const char *history_unit_name(enum history_unit unit);

void history_free(struct history *history);
