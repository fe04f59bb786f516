/*
 * Remembers for a few minutes which IDs were erased, so that a batch that is still on its way
 * cannot make such a log again. They are in one file of the root, which every host reads, and
 * each is only a hash: it can be checked against an ID, but yields neither an ID nor a log.
 *
 * The file has a fixed limit. When it is full, the tombstone that would end first makes room.
 * A function that returns an int gives 0 or an errno value.
 */
#pragma once

#include <time.h>

#include "store/creation_lock.h"

/* Both times are in Unix seconds. */
struct tombstone {
    time_t late_until; /* until then, a batch is taken to have been sent before the erasure */
    time_t until;      /* from then until this, its browser is taken to have missed the fresh ID */
};

enum tombstone_state {
    TOMBSTONE_NONE,
    TOMBSTONE_LATE,  /* before `late_until` */
    TOMBSTONE_STALE, /* from then until `until` */
};

/* No tombstone may last longer. */
enum { TOMBSTONE_MAX_SECONDS = 10 * 60 };

MUST_CHECK int tombstones_add(const struct creation_lock *held, const struct log_id *id,
                              struct tombstone tombstone, time_t now);

/* If the file cannot be read, the result is TOMBSTONE_NONE, so that visitors are still recorded. */
enum tombstone_state tombstones_find(const struct creation_lock *held, const struct log_id *id,
                                     time_t now);

/*
 * Drops the tombstones that have ended, and removes the file if none is left. It ignores failures.
 */
void tombstones_sweep(const struct root *root);
