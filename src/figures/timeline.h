/* A row of counts for each day. A function that returns a bool is false if memory has run out. */
#pragma once

#include "base/date.h"
#include "figures/row.h"

/* A zeroed timeline is empty. */
struct timeline {
    struct row *rows; /* for the days from `start` up to `end`, which is not one of them */
    int start, end;
    size_t cell_count;
};

/* As row_add, for a valid day. */
MUST_CHECK bool timeline_add(struct timeline *timeline, int day, struct cell *cells, size_t count);

MUST_CHECK bool timeline_add_one(struct timeline *timeline, int day, uint32_t column,
                                 uint64_t count);

/* As row_add_row, for a valid day. */
MUST_CHECK bool timeline_add_row(struct timeline *timeline, int day, const struct row *more,
                                 const uint32_t *map);

/* As row_add_row, for every day. */
MUST_CHECK bool timeline_add_all(struct timeline *timeline, const struct timeline *more,
                                 const uint32_t *map);

/* Any number may be given as the day. */
const struct row *timeline_row(const struct timeline *timeline, int day);

static inline uint64_t timeline_get(const struct timeline *timeline, int day, uint32_t column)
{
    return row_get(timeline_row(timeline, day), column);
}

/* Of the days from `from` to `to`, both included. */
uint64_t timeline_sum(const struct timeline *timeline, int from, int to, uint32_t column);

/* Leaves that day empty. Any number may be given as the day. */
void timeline_free_day(struct timeline *timeline, int day);

/* Leaves an empty timeline. */
void timeline_free(struct timeline *timeline);
