/*
 * All that is ever worked out from logs, with no ID and no time of day. Every figure is a sum over
 * logs, so the figures of one log, of a ledger and of another site can be added in any order and
 * give what one reading of all their logs would.
 *
 * That holds for visitors too, who are counted once however many logs they have: a log's note
 * (store/note.h) says for which day, week and month an earlier log has counted them already.
 */
#pragma once

#include "base/counters.h"
#include "figures/timeline.h"

enum {
    FIGURES_DAY_CLASSES = 6,
    FIGURES_COHORT_WEEKS = 26,
    FIGURES_MAX_UNKNOWN = 1000,       /* combinations that the schema does not have */
    FIGURES_MAX_DATED = 20 * 1000000, /* cells in a timeline: 320 MB */
};

/* In a step, where a session was before its first view and after its last. No value is like it. */
#define FIGURES_OUTSIDE "*"

/* What a command gathers besides the totals and the plain numbers. */
enum figures_part {
    FIGURES_RETURNS = 1, /* `active_days` and `returned_visitors` */
    FIGURES_PATHS = 2,   /* the reach, engagement and steps of views */
    FIGURES_DATES = 4,   /* every timeline, and the funnels */
    FIGURES_ALL = FIGURES_RETURNS | FIGURES_PATHS | FIGURES_DATES,
};

/* A session is a log with at least one valid line. */
enum figures_number {
    NUMBER_LOGS,
    NUMBER_MALFORMED_LINES,  /* but for those in TABLE_TOTALS */
    NUMBER_UNFINISHED_LINES, /* at the end of a log, with no line end */
    NUMBER_SESSIONS,
    NUMBER_FOLLOWED,    /* sessions that are in TABLE_REACH and TABLE_STEPS */
    NUMBER_UNORDERED,   /* those of them with a summary among their openings of views */
    NUMBER_ACTIVE_DAYS, /* sessions that were active on 1, 2, ... days; the last is "or more" */
    NUMBER_FOLLOWED_ENGAGEMENT = NUMBER_ACTIVE_DAYS + FIGURES_DAY_CLASSES, /* in TABLE_ENGAGEMENT */
    NUMBER_COMPACTED, /* sessions with a summary */
    NUMBER_VISITORS,
    NUMBER_RETURNED_VISITORS, /* active on two days or more */
    NUMBER_UNLINKED_VISITORS, /* sessions that count as a visitor each, as no cookie linked them */
    NUMBER_COUNT,
};

enum figures_table {
    TABLE_TOTALS,     /* by combination (events/entry.h): events, and lines */
    TABLE_REACH,      /* by view: openings, and sessions */
    TABLE_STEPS,      /* by "FROM TO": transitions, and sessions */
    TABLE_ENGAGEMENT, /* by view: engagements, and sessions */
    /* By "STEP DEFINITION" (events/funnel.h): sessions that passed it. All that were read while
       the schema had the funnel pass step 0. */
    TABLE_FUNNELS,
    TABLE_COUNT,
};

enum figures_timeline {
    TIMELINE_VISITORS, /* the columns of enum visitor_column */
    TIMELINE_TOTALS,   /* a column for each entry of TABLE_TOTALS; the rest of a total is undated */
    TIMELINE_FUNNELS,  /* likewise for TABLE_FUNNELS, on the day of the first step */
    /* On the figures_cohort_day of their first day, the visitors who were active, or engaged, in
       the week after that day's (column 0), in the next, and so on. */
    TIMELINE_RETURNED,
    TIMELINE_RETURNED_ENGAGED,
    TIMELINE_COUNT,
};

/* A week's visitors are the sum of ..._FIRST_IN_WEEK over its days, and likewise a month's. */
enum visitor_column {
    VISITORS_NEW,
    VISITORS_ACTIVE,
    VISITORS_ACTIVE_FIRST_IN_WEEK,
    VISITORS_ACTIVE_FIRST_IN_MONTH,
    VISITORS_ENGAGED,
    VISITORS_ENGAGED_FIRST_IN_WEEK,
    VISITORS_ENGAGED_FIRST_IN_MONTH,
    VISITORS_COLUMN_COUNT,
};

/* Zeroed figures are those of no log. */
struct figures {
    uint64_t numbers[NUMBER_COUNT];
    struct counters tables[TABLE_COUNT];
    struct timeline timelines[TIMELINE_COUNT];
};

/* The table whose entries are a timeline's columns, or TABLE_COUNT if those are fixed. */
enum figures_table figures_columns_of(enum figures_timeline timeline);

/* The first valid day of the week. */
int figures_cohort_day(int day);

/*
 * Adds `more`, but for its entries that are all 0. Returns 0, or COUNTERS_FULL with nothing changed
 * if a limit would be passed, or ENOMEM, which leaves the figures fit only to be freed.
 */
MUST_CHECK int figures_add(struct figures *figures, const struct figures *more);

/* Gives the key that takes the place of another, for the caller to free; NULL if memory ran out. */
typedef char *figures_key_changer(enum figures_table table, struct text key, const void *context);

/* Entries that get the same key are added together. False, as after ENOMEM, if memory ran out. */
MUST_CHECK bool figures_change_keys(struct figures *figures, figures_key_changer *change,
                                    const void *context);

/* What COUNTERS_FULL means to an operator. */
const char *figures_limit_text(void);

/* Leaves zeroed figures. */
void figures_free(struct figures *figures);
