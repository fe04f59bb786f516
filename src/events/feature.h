/*
 * The features that a schema declares. A feature is an event whose use is worth following, and it
 * is read against the event that gives a visitor the chance to use it.
 */
#pragma once

#include "events/funnel.h"

struct feature {
    const struct schema_event *event;
    struct funnel_step against; /* its `event` is NULL if the feature is read against nothing */
};

/* Reads the object `report.features` into a schema that has its events. */
MUST_CHECK bool feature_read_all(struct schema *schema, struct json_t *features,
                                 struct problem *problem);
