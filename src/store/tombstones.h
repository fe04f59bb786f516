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

/* Until when an erased ID means what, in Unix seconds. */
struct tombstone {
    time_t late_until; /* a batch was sent before its browser got a fresh ID */
    time_t until;      /* and after that, its browser has no other ID */
};

enum tombstone_state {
    TOMBSTONE_NONE,
    TOMBSTONE_LATE,
    TOMBSTONE_STALE,
};

/* No tombstone may last longer. */
enum { TOMBSTONE_MAX_SECONDS = 10 * 60 };

MUST_CHECK int tombstones_add(const struct creation_lock *held, const struct log_id *id,
                              struct tombstone tombstone, time_t now);

/* A file that cannot be read has none, so that it never keeps visitors from being recorded. */
enum tombstone_state tombstones_find(const struct creation_lock *held, const struct log_id *id,
                                     time_t now);

/* Drops those that have ended, and the file with the last. What fails is left for next time. */
void tombstones_sweep(const struct root *root);
