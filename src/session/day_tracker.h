/*
 * Updates the days in a visitor's cookie (events/visitor_days.h) as their batches are written.
 *
 * A cookie may come without days: from Flask's session, or signed by a release that had none. The
 * days are then worked out by reading the visitor's log. A client that never keeps the new cookie
 * would cause that with every batch, so the result is remembered for a minute.
 */
#pragma once

#include "events/schema.h"
#include "events/visitor_days.h"
#include "session/keyring.h"
#include "store/log.h"

enum { DAY_TRACKER_SLOTS = 2048 };

/* A zeroed one remembers nothing. It holds no ID. */
struct day_tracker {
    struct day_tracker_slot {
        uint32_t fingerprint;
        struct visitor_days days;
    } slots[DAY_TRACKER_SLOTS];
};

/* A batch that is in a log, which is still open. */
struct written_batch {
    const struct log *log;
    const struct schema *schema;
    struct text lines;
    int day; /* on which it was first written, which for a repeat may be before today */
    int today;
};

/* Updates `days` for the batch. Returns whether they have changed, and so need a new cookie. */
bool day_tracker_add_batch(struct day_tracker *day_tracker, const struct keyring *keyring,
                           const struct written_batch *batch, struct visitor_days *days);
