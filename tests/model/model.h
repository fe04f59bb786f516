/*
 * What a site's figures should be, worked out the slow way from the events that were acknowledged.
 * The model has no logs and no ledger. The test tells it only where a visit was cut short, and
 * which days were reclaimed under a schema that loses some figures.
 */
#pragma once

#include "base/date.h"
#include "model/schemas.h"

enum {
    MODEL_MAX_EVENTS = 4096,
    MODEL_MAX_VISITORS = 64, /* so that a set of visitors fits in a uint64_t */
    MODEL_MAX_DAYS = 2048,
    MODEL_FIRST_DAY = 20454, /* 1 January 2026 */
    MODEL_ANY = -1,
};

/* In the order of the schema. */
enum model_type { OPENED, ENGAGED, LOADED, FAILED, MODEL_TYPES };

enum { VALUE_A, VALUE_B, VALUE_C, MODEL_VALUES };

/* A kind of event. When it is passed to a function below, any member may be MODEL_ANY. */
struct model_kind {
    int type, value, is_large;
};

struct model_event {
    struct model_kind kind; /* as it was written */
    int day, visitor, visit;
};

/*
 * A gap is a reason for some of a day's figures to be unknown. Each says what was wrong with the
 * schema under which some of the day's events were reclaimed.
 */
enum model_gap {
    GAP_FUNNEL = 1, /* it lacked a funnel; shift this left by the funnel's index */
    GAP_VIEWS = 1 << MODEL_FUNNELS,
    GAP_UNMERGED = GAP_VIEWS << 1, /* it lacked EDIT_MERGE_C, or merged more than that */
};

struct model_day {
    uint64_t cut_visits, refused_batches;
    unsigned gaps;
};

struct model {
    unsigned edits; /* the edits in the schema with which the figures are read */
    struct model_event events[MODEL_MAX_EVENTS];
    size_t event_count;
    int visitor_count, visit_count;
    struct model_day days[MODEL_MAX_DAYS];
};

/* From the first to the last, both included. */
struct days {
    int from, to;
};

#define MODEL_ALL_DAYS ((struct days){MODEL_FIRST_DAY, MODEL_FIRST_DAY + MODEL_MAX_DAYS - 1})
#define MODEL_OF_TYPE(type) ((struct model_kind){type, MODEL_ANY, MODEL_ANY})

uint64_t model_events(const struct model *model, struct days days, struct model_kind kind);
uint64_t model_visits(const struct model *model, struct days days, struct model_kind kind);

/* These two return a set of visitors, with one bit for each. */
uint64_t model_visitors(const struct model *model, struct days days, struct model_kind kind);
uint64_t model_newcomers(const struct model *model, struct days days);

uint64_t model_returned(const struct model *model);

/* Counts the visits that passed a step of the funnel. Steps are numbered from 0. */
uint64_t model_funnel(const struct model *model, struct days days, enum model_funnel funnel,
                      int step);

/* How often one view was opened next after another. */
uint64_t model_steps(const struct model *model, int from, int to);

/* The sum over those days, with every gap that any of them has. */
struct model_day model_sum(const struct model *model, struct days days);

/* Whether one of those days has the view c, and was reclaimed before that was merged into a. */
bool model_has_merged_day(const struct model *model, struct days days);
