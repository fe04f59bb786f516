/*
 * The table of figures that `usagelog history` and the report are made from. All of it may be
 * shown: every date is at one of the bounds of history/bounds.h, and what rests on too few visitors
 * has been withheld. So a printer walks it and decides nothing, and never looks at the tally.
 */
#pragma once

#include "history/calendar.h"
#include "history/selection.h"

enum { HISTORY_DEFAULT_THRESHOLD = 5 };

#define HISTORY_RETURNS_NOTE                                                                       \
    "Returns are a lower bound: whoever comes back without their cookie is a new visitor."

/* A figure that cannot be known, or is withheld. Counts of events are always known and shown. */
#define HISTORY_NULL TALLY_UNKNOWN

/* The tables of `usagelog history`. */
enum history_topic {
    HISTORY_EVENTS,
    HISTORY_VISITORS,
    HISTORY_COHORTS,
    HISTORY_FUNNELS,
    HISTORY_VISITS,
    HISTORY_TOPIC_COUNT,
};

/*
 * The figures that are one number for each period. The printers and the report take them from
 * period_figures, so a new one needs only a name here and a row there.
 */
enum period_figure {
    PERIOD_VISITORS,
    PERIOD_ENGAGED_VISITORS,
    PERIOD_NEW_VISITORS,
    PERIOD_VISITOR_DAYS,
    PERIOD_VISITS,
    PERIOD_CUT_VISITS,
    PERIOD_REFUSED_BATCHES,
    PERIOD_FIGURE_COUNT,
};

struct period_figure_form {
    const char *name;    /* in JSON and CSV */
    const char *heading; /* in the table of visitors; NULL if neither it nor its CSV has this one */
    /* The figure is the sum of a column over the period's days. If it does not add up over
       periods, it is known only for a whole day, week or month, and each has its own column. */
    enum tally_timeline timeline;
    bool adds_up;
    uint32_t columns[HISTORY_UNIT_COUNT];
};

extern const struct period_figure_form period_figures[PERIOD_FIGURE_COUNT];

/* The figures that are a row of numbers for each period. */
enum period_row {
    PERIOD_TOTALS,             /* events; a column is an index in the history's totals */
    PERIOD_COMBINATION_VISITS, /* likewise */
    PERIOD_EVENT_VISITS,       /* a column is an index in the schema's events */
    PERIOD_UNCOUNTED,          /* likewise: events whose fields do not fit the schema */
    PERIOD_FUNNELS,            /* read it with period_funnel_visits */
    PERIOD_ROW_COUNT,
};

struct period {
    int from, to; /* its first and last day */
    uint64_t figures[PERIOD_FIGURE_COUNT];
    /* The two rows of visits are empty if PERIOD_VISITS is null. */
    struct row rows[PERIOD_ROW_COUNT];
    bool owns_rows;
};

/* The visitors whose first day is in its weeks. */
struct cohort {
    int from, to;
    uint64_t visitors;
    size_t week_count; /* how many later weeks can be shown so far */
    /* In the week after their own first, the next, and so on. */
    uint64_t returned[FIGURES_COHORT_WEEKS], engaged[FIGURES_COHORT_WEEKS];
};

/* What a reader should be told, so as not to misread the figures. */
struct history_note {
    unsigned topics; /* a bit for each that it bears on */
    char text[320];  /* whole sentences, which need no escaping in JSON or HTML */
};

enum { HISTORY_MAX_NOTES = FUNNEL_MAX_COUNT + 12 };

struct history_request {
    enum history_unit unit;
    uint64_t min_sessions; /* a local install's own data has no threshold, whatever this is */
    int since, until;      /* only what touches these days is given; DATE_NONE leaves an end open */
    struct selection selection;
    /* Only what no later reading will change, so that readings cannot be subtracted. */
    bool is_sealed;
};

struct history {
    const struct schema *schema;
    struct history_request request;
    uint64_t threshold;
    uint64_t visitors, returned_visitors;

    /* Those of the selection, for all time or, if sealed, for all sealed days. None is 0. */
    struct event_total *totals;
    size_t total_count;
    struct row undated; /* the part of them that is in no period */

    struct period *periods; /* in order, with no gap */
    size_t period_count;
    struct cohort *cohorts;
    size_t cohort_count;
    struct history_note notes[HISTORY_MAX_NOTES];
    size_t note_count;
};

/* The fewest visitors that a figure may rest on. */
uint64_t history_threshold(const struct tally *tally, const struct history_request *request);

/*
 * The tally and the request's selection are borrowed. False if memory has run out. The history is
 * to be freed either way.
 */
MUST_CHECK bool history_make(struct history *history, const struct tally *tally,
                             const struct history_request *request);

/* For a column of PERIOD_COMBINATION_VISITS or PERIOD_EVENT_VISITS. */
uint64_t period_visits(const struct period *period, enum period_row row, uint32_t column);

/* `funnel` is an index in the schema's funnels, and `step` counts from 0. */
uint64_t period_funnel_visits(const struct period *period, size_t funnel, size_t step);

/* Whether the request's `since` and `until` let these days through. */
bool history_touches(const struct history *history, int from, int to);

void history_free(struct history *history);
