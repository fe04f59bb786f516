/*
 * Counts the visits of a log, and those in which each event and each combination occurred.
 * Combinations are known by their index, in the order in which they were learned. A function that
 * returns an int gives 0, ENOMEM or COUNTERS_FULL.
 */
#pragma once

#include "events/schema.h"
#include "figures/figures.h"
#include "figures/spelling.h"

struct visits_combination {
    uint64_t last_visit; /* the number of the last visit that had it */
    uint64_t visits;     /* of this day */
    uint32_t event;      /* an index in `event_names` */
    bool is_renamed;
    struct spelling spelling;
    struct text text;
};

struct visits_event {
    uint64_t last_visit, visits;
    uint64_t shape; /* of its first combination in that visit */
};

/* To start, zero it and set `schema`. */
struct visits {
    const struct schema *schema;
    struct visits_combination *combinations;
    size_t length, capacity;
    struct counters event_names;
    struct visits_event *events;
    size_t event_capacity;

    uint64_t number;    /* of this visit, from 1 */
    uint32_t *of_visit; /* the combinations that it has had */
    size_t of_visit_count, of_visit_capacity;
    bool may_have_pairs; /* as figures/spelling.h defines them */

    uint64_t of_day[VISITS_COLUMN_COUNT];
};

/* The text is borrowed. False if memory has run out. */
MUST_CHECK bool visits_learn(struct visits *visits, struct text combination);

void visits_begin(struct visits *visits);

/* For visits_add_event, when the visit has not had that combination yet. */
void visits_add_first(struct visits *visits, uint32_t combination);

static inline void visits_add_event(struct visits *visits, uint32_t combination)
{
    if (visits->combinations[combination].last_visit != visits->number)
        visits_add_first(visits, combination);
}

/* These two add nothing to the figures for DATE_NONE. */
MUST_CHECK int visits_end(struct visits *visits, int day, struct figures *figures);

/* `cells` has a cell for each combination of the day. Their counts are overwritten. */
MUST_CHECK int visits_end_day(struct visits *visits, int day, struct cell *cells, size_t count,
                              struct figures *figures);

void visits_free(struct visits *visits);
