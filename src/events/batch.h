/* Turns a posted batch into log lines. As in Python, the last of two equal keys wins. */
#pragma once

#include "events/line.h"

enum {
    BATCH_MAX_BYTES = 16384,
    BATCH_MAX_EVENTS = 50,
    /* With defaults and renames, even the shortest event can give the longest line. */
    BATCH_MAX_LINE_BYTES = BATCH_MAX_EVENTS * LINE_MAX_BYTES,
};

enum batch_fault {
    BATCH_OK,
    BATCH_NOT_JSON,
    BATCH_NOT_A_BATCH,  /* no object, or its `events` is no list of 1 to BATCH_MAX_EVENTS */
    BATCH_NOT_AN_EVENT, /* an item that is not just `event` and `details` */
    BATCH_OUTSIDE_SCHEMA,
    BATCH_HELLO, /* no `events`, and `hello` is true: the sender wants only its cookies */
};

/* An event that the schema refuses. Nothing in it comes from the request. */
struct refused_event {
    enum event_fault fault;
    const struct schema_event *event; /* NULL if the schema has no such event */
    const struct schema_field *field; /* NULL unless one of the event's own fields is at fault */
};

struct batch_reader {
    const struct schema *schema;
    enum event_source source;
    const struct line_stamp *stamp;
    struct buffer lines; /* the caller's storage; complete only on BATCH_OK */
    bool skips_unknown;

    /* On BATCH_OK, the events that were skipped. On BATCH_OUTSIDE_SCHEMA, at least one. */
    struct refused_event *refused; /* the caller's storage, for BATCH_MAX_EVENTS */
    size_t refused_count;

    /* On BATCH_OK, these members' JSON within the body. `id` is empty if there is no `batch_id`. */
    struct text id;
    struct text events;
};

/*
 * Whether an event with this fault may be skipped. That is so if a correct frontend could cause it,
 * by being older or newer than the schema, or through a measurement that went wrong.
 */
bool batch_may_skip(enum event_fault fault);

MUST_CHECK enum batch_fault batch_read(struct batch_reader *reader, struct text body);

/* After BATCH_OUTSIDE_SCHEMA, the fault to refuse the batch for. */
enum event_fault batch_cause(const struct batch_reader *reader);
