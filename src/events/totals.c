#include "events/totals.h"

#include <stdlib.h>

#include "events/entry.h"

static int compare_totals(const void *first, const void *second)
{
    return event_compare(&((const struct event_total *)first)->event,
                         &((const struct event_total *)second)->event);
}

static size_t sort_and_merge(struct event_total *totals, size_t count)
{
    size_t distinct = 0;

    qsort(totals, count, sizeof *totals, compare_totals);
    for (size_t i = 0; i < count; i++) {
        if (distinct > 0 && compare_totals(&totals[distinct - 1], &totals[i]) == 0)
            count_up(&totals[distinct - 1].count, totals[i].count);
        else
            totals[distinct++] = totals[i];
    }
    return distinct;
}

size_t totals_add(struct event_total *totals, size_t count, const struct counters *combinations,
                  const struct schema *schema, uint64_t *other_lines)
{
    for (size_t i = 0; i < combinations->length; i++) {
        const struct counter *combination = &combinations->entries[i];
        if (entry_combination_to_event(combination->key, schema, &totals[count].event))
            totals[count++].count = combination->amount.count;
        else
            count_up(other_lines, combination->amount.lines);
    }
    return sort_and_merge(totals, count);
}

const struct event_total *totals_find(const struct event_total *totals, size_t count,
                                      const struct event *event)
{
    if (count == 0)
        return NULL;
    return bsearch(&(struct event_total){.event = *event}, totals, count, sizeof *totals,
                   compare_totals);
}
