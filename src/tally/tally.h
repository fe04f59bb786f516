/* One reading of a root, and of any other sites, in the terms of today's schema. */
#pragma once

#include "config/settings.h"
#include "events/funnel.h"
#include "events/totals.h"
#include "store/ledger.h"
#include "tally/scan.h"

/*
 * A figure that cannot be known. count_sum stops at this number, so any sum with it is unknown too.
 */
#define TALLY_UNKNOWN UINT64_MAX

/* What is wanted besides the totals of the settings' root. */
struct tally_wants {
    unsigned parts;           /* enum figures_part; USAGE_HISTORY=false takes the dates out */
    struct ledger *as_stored; /* if not NULL, the root's figures go here, and not into the tally */
    const char *const *added; /* the paths of other roots and of snapshots */
    size_t added_count;
    struct progress *progress; /* may be NULL */
};

/* The figures of each day, up to tomorrow. Those of events are never TALLY_UNKNOWN. */
enum tally_timeline {
    DAYS_VISITORS,           /* the columns of enum visitor_column */
    DAYS_VISITS,             /* enum visit_column; if these are unknown, so are the next two */
    DAYS_EVENT_VISITS,       /* a column for each event of the schema */
    DAYS_COMBINATION_VISITS, /* a column for each of the totals */
    DAYS_TOTALS,             /* the same columns: events; the rest of a total is undated */
    DAYS_UNCOUNTED, /* for each event of the schema, those whose fields do not fit the schema */
    DAYS_FUNNELS,   /* FUNNEL_MAX_STEPS columns for each funnel of the schema */
    DAYS_REFUSED,   /* batches, in column 0 */
    DAYS_RETURNED,  /* these two as in enum figures_timeline */
    DAYS_RETURNED_ENGAGED,
    DAYS_COUNT,
};

struct tally {
    const struct schema *schema;
    /* Those that are not 0: by event in the schema's order, then by their values. */
    struct event_total *totals;
    size_t total_count;

    bool root_missing;     /* in hosted mode, most likely because the volume is not mounted */
    bool is_own;           /* it has only a local install, so nothing needs to be withheld */
    bool has_dates;        /* FIGURES_DATES were wanted, and the settings allow them */
    bool could_remember;   /* USAGE_REMEMBER is off, and would work here */
    bool refused_addition; /* the problem is about an added site, which it names */
    /* The path of a hosted root that has no log, live or reclaimed; or NULL. */
    const char *empty_root;
    struct scan_coverage live; /* of the logs that hold a slot */
    uint64_t reclaimed_logs;
    uint64_t malformed_lines; /* of reclaimed logs too */
    /* Logs that could not be read, and so are in no figure. At least 1 if tally_read failed. */
    uint64_t scan_errors;

    uint64_t numbers[NUMBER_COUNT];
    struct counters reach, engagement, steps; /* the functions below read these */
    struct timeline days[DAYS_COUNT];

    time_t now;
    uint64_t future_events; /* dated after tomorrow, and so taken as undated */
    int complete_before; /* every added snapshot has all the events of the days before this one */
    /* For each funnel, the sessions that were reclaimed before it was declared. */
    uint64_t funnel_missed_sessions[FUNNEL_MAX_COUNT];

    struct sections sections; /* of all sites; they own the texts of the totals */
};

/*
 * False if anything could not be read, a missing hosted root included. If that was only some logs,
 * the figures are of all the rest; otherwise the tally is empty but for its flags and
 * `scan_errors`. The problem holds no ID and no path of the root. The tally is to be freed in every
 * case, before the schema. `wants` is NULL for just the totals.
 */
MUST_CHECK bool tally_read(struct tally *tally, const struct settings *settings,
                           const struct schema *schema, const struct tally_wants *wants,
                           struct problem *problem);

static inline int tally_today(const struct tally *tally)
{
    return (int)(tally->now / DATE_DAY_SECONDS);
}

/* NULL if the event has never happened. */
const struct event_total *tally_find(const struct tally *tally, const struct event *event);

/*
 * `counts` has an element for each event of the schema. This adds to each the stored events of that
 * name whose fields do not fit the schema.
 */
void tally_add_uncounted(const struct tally *tally, uint64_t *counts);

/* The number of sessions that opened a view, or engaged with it, in a summary or not. */
uint64_t tally_reach(const struct tally *tally, struct text view);
uint64_t tally_engaged_reach(const struct tally *tally, struct text view);

/*
 * How often one view was the next to be opened after another, or after itself, and in how many
 * sessions. FIGURES_OUTSIDE comes before a visit's first opening and after its last, and on both
 * sides of a summary of some.
 */
struct amount tally_step(const struct tally *tally, struct text from, struct text to);

void tally_free(struct tally *tally);
