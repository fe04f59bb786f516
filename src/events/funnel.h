/* The funnels that a schema declares. events/pattern.h matches lines to their steps. */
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
    /* The steps as one line, with fields and values in order: "a kind=x,y > b". */
    char *definition;
};

/* Reads the object `report.funnels` into a schema that has its events. */
MUST_CHECK bool funnel_read_all(struct schema *schema, struct json_t *funnels,
                                struct problem *problem);

/* Reads one step, as in {"event": "a", "fields": {"kind": ["x"]}}, into a zeroed `step`. */
MUST_CHECK bool funnel_read_step(const struct schema *schema, struct funnel_step *step,
                                 struct json_t *object, struct problem *problem);

/* Sets `definition` from the steps. False if memory has run out. */
MUST_CHECK bool funnel_write_definition(struct funnel *funnel);

void funnel_free_all(struct schema *schema);
