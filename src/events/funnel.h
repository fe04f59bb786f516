/* The funnels that a schema declares: reading them, and matching events to their steps. */
#pragma once

#include "base/problem.h"
#include "events/event.h"

enum { FUNNEL_MIN_STEPS = 2, FUNNEL_MAX_STEPS = 8, FUNNEL_MAX_COUNT = 32 };

struct funnel_step {
    const struct schema_event *event;
    /* For each of the event's fields, the list of values that pass; NULL if any does. */
    const struct json_t *values[SCHEMA_MAX_FIELDS];
};

struct funnel {
    struct text name;
    struct funnel_step steps[FUNNEL_MAX_STEPS];
    size_t step_count;
    /*
     * The steps as one line, with fields and values in order: "a kind=x,y > b". The ledger keeps a
     * funnel's figures under this, so an edit starts them afresh and a new name does not.
     */
    char *definition;
};

/* Reads the object `report.funnels` into a schema that has its events. */
MUST_CHECK bool funnel_read_all(struct schema *schema, struct json_t *funnels,
                                struct problem *problem);

/* Reads one step, as in {"event": "a", "fields": {"kind": ["x"]}}, into a zeroed `step`. */
MUST_CHECK bool funnel_read_step(const struct schema *schema, struct funnel_step *step,
                                 struct json_t *object, struct problem *problem);

bool funnel_step_matches(const struct funnel_step *step, const struct event *event);

/* The key of a step, from 1, in the figures. The caller frees it; NULL if memory has run out. */
MUST_CHECK char *funnel_step_key(const struct funnel *funnel, size_t step);

/* The reverse. NULL if the schema no longer has that funnel. */
const struct funnel *funnel_find_by_key(const struct schema *schema, struct text key, size_t *step);

/* A key with today's names, or else as it was. The caller frees it; NULL if memory has run out. */
MUST_CHECK char *funnel_rename_key(const struct schema *schema, struct text key);

/* Whether `text` has the form of such a key. */
bool funnel_is_step_key(struct text text);

void funnel_free_all(struct schema *schema);
