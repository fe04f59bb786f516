/* Counts of combinations, as events of today's schema. */
#pragma once

#include "base/counters.h"
#include "events/event.h"

struct event_total {
    struct event event; /* its values are in the order of the type's fields */
    uint64_t count;
};

/*
 * Adds `combinations` to a list that has `count` totals, and room for one more for each
 * combination. Returns the new count. The list is left in the order of event_compare, with each
 * event once, although a default or a rename can make several combinations the same event. The
 * lines of those that do not fit the schema are added to `other_lines`.
 */
size_t totals_add(struct event_total *totals, size_t count, const struct counters *combinations,
                  const struct schema *schema, uint64_t *other_lines);

/* NULL if the list does not have that event. */
const struct event_total *totals_find(const struct event_total *totals, size_t count,
                                      const struct event *event);
