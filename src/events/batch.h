/* Turns a posted batch into log lines. As in Python, the last of two equal keys wins. */
#pragma once

#include "events/line.h"

enum {
    BATCH_MAX_BYTES = 16384,
    BATCH_MAX_EVENTS = 50,
    /* A line is longer than its event's JSON by at most what its stamp takes. */
    BATCH_MAX_LINE_BYTES = BATCH_MAX_BYTES + BATCH_MAX_EVENTS * 64,
};

enum batch_fault {
    BATCH_OK,
    BATCH_NOT_JSON,
    BATCH_NOT_A_BATCH,  /* no object, or its `events` is no list of 1 to BATCH_MAX_EVENTS */
    BATCH_NOT_AN_EVENT, /* an item that is not just `event` and `details` */
    BATCH_OUTSIDE_SCHEMA,
};

struct batch_reader {
    const struct schema *schema;
    enum event_source source;
    const struct line_stamp *stamp;
    struct buffer lines;          /* the caller's storage; complete only on BATCH_OK */
    enum event_fault event_fault; /* the cause of BATCH_OUTSIDE_SCHEMA */
};

MUST_CHECK enum batch_fault batch_read(struct batch_reader *reader, struct text body);
