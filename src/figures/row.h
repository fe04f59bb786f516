/* Counts by the number of a column. Only those above 0 take room. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/macros.h"

/* Ten years of days are over a million cells, so a cell has no padding. */
typedef uint64_t packed_count __attribute__((aligned(4)));

struct cell {
    uint32_t column;
    packed_count count;
};

/* A zeroed row is empty. */
struct row {
    struct cell *cells; /* in the order of their columns */
    size_t length;
};

/* In a map of columns, for one that is to be left out. */
#define ROW_NO_COLUMN UINT32_MAX

/*
 * Adds cells, which may be in any order and may share a column. It may overwrite `cells`. This
 * function and the next are false if memory has run out.
 */
MUST_CHECK bool row_add(struct row *row, struct cell *cells, size_t count);

/* Adds `more`, with column N of it going to `map[N]`, or to N if `map` is NULL. */
MUST_CHECK bool row_add_row(struct row *row, const struct row *more, const uint32_t *map);

uint64_t row_get(const struct row *row, uint32_t column);

/* Leaves an empty row. */
void row_free(struct row *row);
