/*
 * All that is ever worked out from logs, with no ID and no time of day. Every figure is a sum over
 * logs, so the figures of logs that were counted by the same rules (figures/rules.h) can be added
 * in any order, and give what one reading of them all would.
 *
 * That holds for visitors too, who are counted once however many logs they have: a log's note
 * (store/note.h) says for which day, week and month an earlier log has counted them already.
 *
 * Events, fields and values have the names that their lines have, whether or not a schema knows
 * them. Only a reading (tally/tally.h) gives them today's names.
 */
#pragma once

#include "base/counters.h"
#include "figures/timeline.h"

enum {
    FIGURES_DAY_CLASSES = 6,
    FIGURES_COHORT_WEEKS = 26,
    FIGURES_MAX_UNKNOWN = 1000,          /* combinations that the schema does not have */
    FIGURES_MAX_KEY_BYTES = 1024 * 1024, /* of a list; a ledger could not hold a much longer one */
    FIGURES_MAX_DATED = 20 * 1000000,    /* cells in a timeline: 240 MB */
};

/*
 * In a step between views, stands for the start or the end of a visit. No view can have this name.
 */
#define FIGURES_OUTSIDE "*"

/* Between the members of a key that is a list. No name or value holds it. */
#define FIGURES_SEPARATOR '|'

/* What a command gathers besides the totals and the plain numbers. */
enum figures_part {
    FIGURES_RETURNS = 1, /* `active_days` and `returned_visitors` */
    FIGURES_PATHS = 2,   /* the reach, engagement and steps of views */
    FIGURES_DATES = 4,   /* every timeline, and the tables that only they need */
    FIGURES_ALL = FIGURES_RETURNS | FIGURES_PATHS | FIGURES_DATES,
};

/* A session is a log with at least one well-formed line. */
enum figures_number {
    NUMBER_LOGS,
    NUMBER_MALFORMED_LINES,  /* not counting those that are kept in TABLE_TOTALS */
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

/*
 * Some keys are lists, with FIGURES_SEPARATOR between their members.
 *
 * The last three tables need that when the schema has merged several views into one. A session that
 * used several of the old names is counted once, under the list of those names, and not under each
 * name. It thus counts once while they are merged, and once for each if the merge is undone.
 */
enum figures_table {
    TABLE_TOTALS, /* by combination (events/entry.h): events, and lines */
    TABLE_EVENTS, /* by the name of an event: visits */
    /*
     * By a list of combinations that a schema may treat as one: the visits that had exactly those.
     * See figures/spelling.h.
     */
    TABLE_OVERLAPS,
    TABLE_ALIASES,     /* by "OLD|NEW": what the schema renamed a combination or an event to */
    TABLE_LOG_FUNNELS, /* of ledger format 2, by "STEP DEFINITION": sessions; all pass step 0 */
    TABLE_REACH,       /* by view: openings, and sessions */
    TABLE_STEPS,       /* by "FROM TO": transitions, and sessions */
    TABLE_ENGAGEMENT,  /* by view: engagements, and sessions */
    TABLE_COUNT,
};

enum figures_timeline {
    TIMELINE_VISITORS, /* the columns of enum visitor_column */
    TIMELINE_VISITS,   /* the columns of enum visit_column */
    TIMELINE_TOTALS,   /* a column for each entry of TABLE_TOTALS; the rest of a total is undated */
    TIMELINE_COMBINATION_VISITS, /* the same columns: the visits that had each */
    TIMELINE_EVENT_VISITS,       /* a column for each entry of TABLE_EVENTS */
    TIMELINE_OVERLAPS,           /* a column for each entry of TABLE_OVERLAPS */
    TIMELINE_FUNNELS,            /* FUNNEL_MAX_STEPS columns for each funnel of the rules: visits */
    TIMELINE_LOG_FUNNELS,        /* a column for each entry of TABLE_LOG_FUNNELS */
    /*
     * A row for each week's new visitors, stored on that week's figures_cohort_day. Column 0 has
     * those of them who were active, or engaged, one week later, column 1 two weeks later, and so
     * on.
     */
    TIMELINE_RETURNED,
    TIMELINE_RETURNED_ENGAGED,
    TIMELINE_COUNT,
};

enum visit_column {
    VISITS_ALL,
    VISITS_CUT,       /* their log was taken while they could still have gone on */
    VISITS_COMPACTED, /* not visits, but logs with a summary; the day's visits are then unknown */
    VISITS_COLUMN_COUNT,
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
    VISITORS_RETURNED, /* on their second active day; ledger format 2 lacks it */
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

/* The Monday of that day's week, or DATE_FIRST if that is later. */
int figures_cohort_day(int day);

/* Whether `more` could be added within the limits. */
bool figures_have_room(const struct figures *figures, const struct figures *more);

/*
 * Adds `more`, leaving out its entries that are all 0. Returns 0 on success. It returns
 * COUNTERS_FULL, and changes nothing, if a limit would be passed. After ENOMEM the figures can only
 * be freed.
 */
MUST_CHECK int figures_add(struct figures *figures, const struct figures *more);

/* What COUNTERS_FULL means to an operator. */
const char *figures_limit_text(void);

/* Leaves zeroed figures. */
void figures_free(struct figures *figures);
