#include "figures/figures.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

enum figures_table figures_columns_of(enum figures_timeline timeline)
{
    if (timeline == TIMELINE_TOTALS)
        return TABLE_TOTALS;
    return timeline == TIMELINE_FUNNELS ? TABLE_FUNNELS : TABLE_COUNT;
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

static bool has_room(const struct figures *figures, const struct figures *more)
{
    for (size_t i = 0; i < TABLE_COUNT; i++)
        if (!table_has_room(&figures->tables[i], &more->tables[i]))
            return false;
    for (size_t i = 0; i < TIMELINE_COUNT; i++)
        if (figures->timelines[i].cell_count + more->timelines[i].cell_count > FIGURES_MAX_DATED)
            return false;
    return true;
}

struct keying {
    figures_key_changer *change; /* NULL to keep the keys */
    const void *context;
};

static const struct counter *add_entry(struct counters *table, enum figures_table which,
                                       const struct counter *entry, struct keying keying)
{
    if (!keying.change)
        return counters_add(table, entry->key, entry->amount);
    char *key = keying.change(which, entry->key, keying.context);
    const struct counter *sum = key ? counters_add(table, text_from(key), entry->amount) : NULL;
    free(key);
    return sum;
}

/* Returns where each entry of `more` has gone, for the caller to free; NULL if memory ran out. */
static uint32_t *add_table(struct counters *table, enum figures_table which,
                           const struct counters *more, struct keying keying)
{
    uint32_t *map = calloc(more->length + 1, sizeof *map);

    for (size_t i = 0; map && i < more->length; i++) {
        map[i] = ROW_NO_COLUMN;
        if (is_blank(&more->entries[i]))
            continue;
        const struct counter *sum = add_entry(table, which, &more->entries[i], keying);
        if (!sum) {
            free(map);
            return NULL;
        }
        map[i] = (uint32_t)(sum - table->entries);
    }
    return map;
}

static bool add_all(struct figures *figures, const struct figures *more, struct keying keying)
{
    uint32_t *maps[TABLE_COUNT + 1] = {0}; /* the last is for fixed columns, which need none */
    bool added = true;

    for (size_t i = 0; i < NUMBER_COUNT; i++)
        count_up(&figures->numbers[i], more->numbers[i]);
    for (enum figures_table i = 0; added && i < TABLE_COUNT; i++) {
        maps[i] = add_table(&figures->tables[i], i, &more->tables[i], keying);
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
    if (!has_room(figures, more))
        return COUNTERS_FULL;
    return add_all(figures, more, (struct keying){0}) ? 0 : ENOMEM;
}

bool figures_change_keys(struct figures *figures, figures_key_changer *change, const void *context)
{
    struct figures old = *figures;

    *figures = (struct figures){0};
    bool changed = add_all(figures, &old, (struct keying){change, context});
    figures_free(&old);
    return changed;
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
