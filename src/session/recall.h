/*
 * Keeps the days in a visitor's cookie true to what has been written for them.
 *
 * A cookie may come without days: from Flask's session, or signed by a release that had none. It
 * then takes them from its live log, which means reading that log. A client that never keeps the
 * new cookie would cause that with every batch, so the result is remembered for a minute.
 */
#pragma once

#include "events/schema.h"
#include "events/visitor_days.h"
#include "session/keyring.h"
#include "store/log.h"

enum { RECALL_MEMORY_SLOTS = 2048 };

/* A zeroed one remembers nothing. It holds no ID. */
struct recall {
    struct recall_slot {
        uint32_t mark;
        struct visitor_days days;
    } slots[RECALL_MEMORY_SLOTS];
};

/* A batch that is in a log, which is still open. */
struct recall_batch {
    const struct log *log;
    const struct schema *schema;
    struct text lines;
    int day; /* on which it was written; the lines of a repeat may have a later one */
    int today;
};

/* Moves `days` on by the batch. Returns whether they have changed, and so the cookie must. */
bool recall_add_batch(struct recall *recall, const struct keyring *keyring,
                      const struct recall_batch *batch, struct visitor_days *days);
