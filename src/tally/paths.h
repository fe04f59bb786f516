/*
 * Follows each visit of a log from view to view, and counts which views the log reached.
 * Combinations are known by their index, in the order in which they were learned. A function that
 * returns a bool is false if memory has run out.
 */
#pragma once

#include "figures/figures.h"
#include "figures/rules.h"

/* The view that a combination opens, and the one that it engages with. Either may be empty. */
struct paths_views {
    struct text opened, engaged;
};

/* To start, zero it and set `schema` and `rules`. */
struct paths {
    const struct schema *schema;
    const struct rules *rules;
    struct paths_views *views; /* of each combination */
    size_t length, capacity;

    /* A place is the index of a combination that opens a view, plus 1. Outside a visit it is 0. */
    uint32_t place;
    struct counters steps; /* of this log, by the bytes of two places */
    bool has_summary;      /* of openings, whose order is unknown */
};

/* The text is borrowed. */
MUST_CHECK bool paths_learn(struct paths *paths, struct text combination);

/* For paths_add_event. */
MUST_CHECK bool paths_go_to(struct paths *paths, uint32_t place);

MUST_CHECK static inline bool paths_add_event(struct paths *paths, uint32_t combination)
{
    return paths->views[combination].opened.length == 0 || paths_go_to(paths, combination + 1);
}

/* A summary of openings has no order, so it ends the path as the end of a visit does. */
MUST_CHECK bool paths_add_summary(struct paths *paths, uint32_t combination);

MUST_CHECK bool paths_end_visit(struct paths *paths);

/* Puts the log's steps and reach into its figures, whose totals are complete. */
MUST_CHECK bool paths_end_log(struct paths *paths, struct figures *figures);

void paths_free(struct paths *paths);
