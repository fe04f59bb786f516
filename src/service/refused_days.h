/*
 * Counts the batches that the pool refuses on each day, until the counts are written to the root
 * (store/refused.h). Workers count in shared memory, so that a worker's death loses none, and a
 * thread does the writing. A count that cannot be written, as on a full disk, is kept and tried
 * again.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "config/settings.h"

/* The volume may fail for this many days before a count is dropped. */
enum { REFUSED_DAYS_KEPT = 64 };

/* Zeroed, it is empty. */
struct refused_days {
    atomic_ullong slots[REFUSED_DAYS_KEPT]; /* each has a day in its top bits, and then a count */
};

/* One worker's state for writing the counts. To set it up, zero it and set `days`. */
struct refused_writer {
    struct refused_days *days;
    int64_t due_ms; /* 0 while nothing is waiting */
    bool has_thread;
    pthread_t thread;
    char root[SETTINGS_PATH_BYTES];
};

void refused_days_add(struct refused_days *days, int day, uint64_t batches);

/* Call it about once a second. It never waits. */
void refused_writer_tick(struct refused_writer *writer, const struct settings *settings,
                         int64_t now_ms);

/* Writes what is left, as the worker stops. */
void refused_writer_finish(struct refused_writer *writer, const struct settings *settings);
