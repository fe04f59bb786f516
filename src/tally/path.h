/* Follows one session from view to view. */
#pragma once

#include "base/buffer.h"
#include "events/schema.h"
#include "figures/figures.h"

enum { PATH_STEP_KEY_BYTES = 2 * SCHEMA_MAX_VALUE_BYTES + 1 };

struct path {
    const struct schema_field *views;
    size_t outside; /* the number of views, and the index of no view */
    size_t place;   /* the view that was opened last */
    bool is_broken;
    uint64_t *steps;     /* by from * (outside + 1) + to */
    size_t *steps_taken; /* the indexes of the steps that are not 0 */
    size_t steps_taken_count;
};

/* The view with this index or, for the index after the last, FIGURES_OUTSIDE. */
struct text path_place_name(const struct schema_field *views, size_t index);

/* The key of a step in TABLE_STEPS. */
void path_write_step_key(struct buffer *key, struct text from, struct text to);

/* False if memory has run out. It is to be freed either way. */
MUST_CHECK bool path_init(struct path *path, const struct schema_field *views);

/* For each log: start, go to each view that it opens, and finish. */
void path_start(struct path *path);

static inline void path_go_to(struct path *path, size_t place)
{
    size_t step = path->place * (path->outside + 1) + place;

    if (path->steps[step]++ == 0)
        path->steps_taken[path->steps_taken_count++] = step;
    path->place = place;
}

/* For a summary of openings, since nobody knows what came before or after them. */
void path_break(struct path *path);

/* Puts the steps into the log's figures. False if memory has run out. */
MUST_CHECK bool path_finish(struct path *path, struct figures *figures);

void path_free(struct path *path);
