#include "figures/figures.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

enum figures_table figures_columns_of(enum figures_timeline timeline)
{
    switch (timeline) {
    case TIMELINE_TOTALS:
    case TIMELINE_COMBINATION_VISITS:
        return TABLE_TOTALS;
    case TIMELINE_EVENT_VISITS:
        return TABLE_EVENTS;
    case TIMELINE_OVERLAPS:
        return TABLE_OVERLAPS;
    case TIMELINE_LOG_FUNNELS:
        return TABLE_LOG_FUNNELS;
    default:
        return TABLE_COUNT;
    }
}

int figures_cohort_day(int day)
{
    return MAX(date_week_start(day), DATE_FIRST);
}

static bool is_blank(const struct counter *counter)
{
    return (counter->amount.count | counter->amount.lines | counter->amount.sessions) == 0;
}

static bool table_has_room(const struct counters *table, const struct counters *more)
{
    size_t length = table->length;

    if (length + more->length <= COUNTERS_MAX)
        return true;
    for (size_t i = 0; i < more->length; i++)
        length += !is_blank(&more->entries[i]) && !counters_find(table, more->entries[i].key);
    return length <= COUNTERS_MAX;
}

bool figures_have_room(const struct figures *figures, const struct figures *more)
{
    for (size_t i = 0; i < TABLE_COUNT; i++)
        if (!table_has_room(&figures->tables[i], &more->tables[i]))
            return false;
    for (size_t i = 0; i < TIMELINE_COUNT; i++)
        if (figures->timelines[i].cell_count + more->timelines[i].cell_count > FIGURES_MAX_DATED)
            return false;
    return true;
}

/* Returns where each entry of `more` has gone, for the caller to free; NULL if memory ran out. */
static uint32_t *add_table(struct counters *table, const struct counters *more)
{
    uint32_t *map = calloc(more->length + 1, sizeof *map);

    for (size_t i = 0; map && i < more->length; i++) {
        map[i] = ROW_NO_COLUMN;
        if (is_blank(&more->entries[i]))
            continue;
        const struct counter *sum =
            counters_add(table, more->entries[i].key, more->entries[i].amount);
        if (!sum) {
            free(map);
            return NULL;
        }
        map[i] = (uint32_t)(sum - table->entries);
    }
    return map;
}

static bool add_all(struct figures *figures, const struct figures *more)
{
    uint32_t *maps[TABLE_COUNT + 1] = {0}; /* the last is for fixed columns, which need none */
    bool added = true;

    for (size_t i = 0; i < NUMBER_COUNT; i++)
        count_up(&figures->numbers[i], more->numbers[i]);
    for (enum figures_table i = 0; added && i < TABLE_COUNT; i++) {
        maps[i] = add_table(&figures->tables[i], &more->tables[i]);
        added = maps[i] != NULL;
    }
    for (enum figures_timeline i = 0; added && i < TIMELINE_COUNT; i++)
        added = timeline_add_all(&figures->timelines[i], &more->timelines[i],
                                 maps[figures_columns_of(i)]);
    for (size_t i = 0; i < TABLE_COUNT; i++)
        free(maps[i]);
    return added;
}

int figures_add(struct figures *figures, const struct figures *more)
{
    if (!figures_have_room(figures, more))
        return COUNTERS_FULL;
    return add_all(figures, more) ? 0 : ENOMEM;
}

const char *figures_limit_text(void)
{
    _Static_assert(COUNTERS_MAX == 1100000 && FIGURES_MAX_DATED == 20000000, "as spelled below");
    return "that would pass the limit of 1,100,000 combinations, or of 20,000,000 daily totals";
}

void figures_free(struct figures *figures)
{
    for (size_t i = 0; i < TABLE_COUNT; i++)
        counters_free(&figures->tables[i]);
    for (size_t i = 0; i < TIMELINE_COUNT; i++)
        timeline_free(&figures->timelines[i]);
    *figures = (struct figures){0};
}
