#include "figures/timeline.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/counters.h"

/* Grows by at least its own length, so that adding day after day takes linear time. */
static bool cover(struct timeline *timeline, int day)
{
    int length = timeline->end - timeline->start;
    int start = length > 0 ? timeline->start : day;
    int end = length > 0 ? timeline->end : day + 1;

    if (day < start)
        start = MAX(MIN(day, start - length), DATE_FIRST);
    if (day >= end)
        end = MIN(MAX(day + 1, end + length), DATE_LAST + 1);
    struct row *rows = calloc((size_t)(end - start), sizeof *rows);
    if (!rows)
        return false;
    if (length > 0)
        memcpy(rows + (timeline->start - start), timeline->rows, (size_t)length * sizeof *rows);
    free(timeline->rows);
    *timeline = (struct timeline){rows, start, end, timeline->cell_count};
    return true;
}

static bool covers(const struct timeline *timeline, int day)
{
    return day >= timeline->start && day < timeline->end;
}

static struct row *row_to_change(struct timeline *timeline, int day)
{
    return covers(timeline, day) || cover(timeline, day) ? &timeline->rows[day - timeline->start]
                                                         : NULL;
}

bool timeline_add(struct timeline *timeline, int day, struct cell *cells, size_t count)
{
    if (count == 0)
        return true;
    struct row *row = row_to_change(timeline, day);
    if (!row)
        return false;
    timeline->cell_count -= row->length;
    bool added = row_add(row, cells, count);
    timeline->cell_count += row->length;
    return added;
}

bool timeline_add_one(struct timeline *timeline, int day, uint32_t column, uint64_t count)
{
    return timeline_add(timeline, day, &(struct cell){column, count}, count > 0);
}

bool timeline_add_row(struct timeline *timeline, int day, const struct row *more,
                      const uint32_t *map)
{
    if (more->length == 0)
        return true;
    struct row *row = row_to_change(timeline, day);
    if (!row)
        return false;
    timeline->cell_count -= row->length;
    bool added = row_add_row(row, more, map);
    timeline->cell_count += row->length;
    return added;
}

bool timeline_add_all(struct timeline *timeline, const struct timeline *more, const uint32_t *map)
{
    for (int day = more->start; day < more->end; day++)
        if (!timeline_add_row(timeline, day, timeline_row(more, day), map))
            return false;
    return true;
}

const struct row *timeline_row(const struct timeline *timeline, int day)
{
    static const struct row empty;

    return covers(timeline, day) ? &timeline->rows[day - timeline->start] : &empty;
}

uint64_t timeline_sum(const struct timeline *timeline, int from, int to, uint32_t column)
{
    uint64_t sum = 0;

    for (int day = from; day <= to; day++)
        count_up(&sum, timeline_get(timeline, day, column));
    return sum;
}

void timeline_free_day(struct timeline *timeline, int day)
{
    if (!covers(timeline, day))
        return;
    struct row *row = &timeline->rows[day - timeline->start];
    timeline->cell_count -= row->length;
    row_free(row);
}

void timeline_free(struct timeline *timeline)
{
    for (int day = timeline->start; day < timeline->end; day++)
        row_free(&timeline->rows[day - timeline->start]);
    free(timeline->rows);
    *timeline = (struct timeline){0};
}
