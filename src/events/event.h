/*
 * One event, checked against the schema as it is put together: begin, set each field, finish. A
 * name that the schema has renamed stands for the new one, a number for its bucket, and a field
 * that is not set has its default.
 */
#pragma once

#include "events/schema.h"

/* Where the event comes from, which decides what it may hold. */
enum event_source {
    SOURCE_HOSTED_CLIENT, /* client events, and nothing that is local only */
    SOURCE_LOCAL_CLIENT,  /* client events */
    SOURCE_LOCAL_PROCESS, /* every event */
    SOURCE_LOG,           /* every event, with retired values too, but never a number */
};

enum event_fault {
    EVENT_OK,
    EVENT_UNKNOWN,
    EVENT_SERVER_ONLY,
    EVENT_LOCAL_ONLY,
    EVENT_UNKNOWN_FIELD,
    EVENT_REPEATED_FIELD,
    EVENT_MISSING_FIELD,
    EVENT_UNKNOWN_VALUE,
    EVENT_RETIRED_VALUE,
    EVENT_BAD_NUMBER,
};

struct event {
    const struct schema_event *type;
    enum event_source source;
    /* In the order of the type's fields. They point into the schema, or for a field with a shape
       into the caller's text. */
    struct text values[SCHEMA_MAX_FIELDS];
};

MUST_CHECK enum event_fault event_begin(struct event *event, const struct schema *schema,
                                        struct text name, enum event_source source);
MUST_CHECK enum event_fault event_set(struct event *event, struct text field, struct text value);
MUST_CHECK enum event_fault event_finish(struct event *event);

/* After EVENT_MISSING_FIELD, the first field that is missing. */
const struct schema_field *event_missing_field(const struct event *event);

/* As strcmp, for finished events of one schema: by the schema's order, and then by values. */
int event_compare(const struct event *a, const struct event *b);

/* The event's field with that name, which may be an earlier name of it, or NULL. */
const struct schema_field *event_find_field(const struct event *event, struct text name);

/* What was expected. It repeats nothing of the event and needs no escaping in JSON. */
const char *event_fault_message(enum event_fault fault);
