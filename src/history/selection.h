/* Which events and values a history is narrowed to. A zeroed selection has them all. */
#pragma once

#include "base/problem.h"
#include "events/event.h"

/*
 * A combination is selected if it is of any of the events, and if, for each field that the
 * conditions name, it has any of the values that they give.
 */
struct selection {
    const struct schema *schema;
    const char *const *events; /* names */
    size_t event_count;
    const char *const *conditions; /* each FIELD=VALUE */
    size_t condition_count;
};

/* False if the schema has no such event, or no chosen event has such a field and value. */
MUST_CHECK bool selection_check(const struct selection *selection, struct problem *problem);

static inline bool selection_has_all(const struct selection *selection)
{
    return selection->event_count == 0 && selection->condition_count == 0;
}

/* Whether it has an event whatever its fields. */
bool selection_has_event(const struct selection *selection, const struct schema_event *type);

bool selection_has_combination(const struct selection *selection, const struct event *event);
