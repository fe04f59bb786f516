#include "figures/row.h"

#include <stdlib.h>

#include "base/counters.h"

static int compare_columns(const void *first, const void *second)
{
    uint32_t a = ((const struct cell *)first)->column;
    uint32_t b = ((const struct cell *)second)->column;

    return (a > b) - (a < b);
}

static struct cell *find(const struct row *row, uint32_t column)
{
    if (row->length == 0)
        return NULL;
    return bsearch(&(struct cell){.column = column}, row->cells, row->length, sizeof(struct cell),
                   compare_columns);
}

static void sort(struct cell *cells, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        if (cells[i].column < cells[i - 1].column) {
            qsort(cells, count, sizeof *cells, compare_columns);
            return;
        }
    }
}

/* `cells` are in order, and the row has none of their columns. */
static bool insert(struct row *row, const struct cell *cells, size_t count)
{
    struct cell *merged = reallocarray(row->cells, row->length + count, sizeof *merged);
    size_t old = row->length;

    if (!merged)
        return false;
    *row = (struct row){merged, old + count};
    while (count > 0) {
        struct cell *last = &merged[old + count - 1];
        bool old_is_last = old > 0 && merged[old - 1].column > cells[count - 1].column;
        *last = old_is_last ? merged[--old] : cells[--count];
    }
    return true;
}

bool row_add(struct row *row, struct cell *cells, size_t count)
{
    size_t missing = 0;

    sort(cells, count);
    for (size_t i = 0; i < count; i++) {
        bool repeats = missing > 0 && cells[missing - 1].column == cells[i].column;
        struct cell *found = repeats ? &cells[missing - 1] : find(row, cells[i].column);
        if (found)
            found->count = count_sum(found->count, cells[i].count);
        else if (cells[i].count > 0)
            cells[missing++] = cells[i];
    }
    return missing == 0 || insert(row, cells, missing);
}

bool row_add_row(struct row *row, const struct row *more, const uint32_t *map)
{
    if (more->length == 0)
        return true;
    struct cell *cells = reallocarray(NULL, more->length, sizeof *cells);
    size_t count = 0;

    if (!cells)
        return false;
    for (size_t i = 0; i < more->length; i++) {
        cells[count] = more->cells[i];
        if (map)
            cells[count].column = map[cells[count].column];
        count += cells[count].column != ROW_NO_COLUMN;
    }
    bool added = row_add(row, cells, count);
    free(cells);
    return added;
}

uint64_t row_get(const struct row *row, uint32_t column)
{
    const struct cell *cell = find(row, column);

    return cell ? cell->count : 0;
}

void row_free(struct row *row)
{
    free(row->cells);
    *row = (struct row){0};
}
