/*
 * Keeps the count of a large root off a newcomer's path. One worker has a thread count the root
 * again every few seconds, with no lock, and publishes the result to the others.
 *
 * A count cannot miss a log that was there from its start to its end. Every pool raises the serial
 * number in the creation lock's file before it makes a log, so the count, plus the serial's rise
 * since the count began, is never less than the logs that pools have made. While that bound is
 * under the quota, there is room. It may be too high, so it is never a reason to refuse: the disk
 * is then counted under the lock, as limits/protocol.h tells, unless nothing has changed since an
 * exact count. What someone else adds to the root is found by the next count.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "config/settings.h"
#include "store/root.h"

/* A smaller root takes under 10 ms to count, and a count then sees others' changes at once. */
enum { RECOUNT_FEWEST_LOGS = 2048 };

/* The worker that counts may have been killed, or the volume may hang. */
enum { RECOUNT_GOOD_FOR_MS = 15000 };

struct recount_result {
    uint64_t logs;
    bool is_exact;   /* or else it also counts directories that hold no log */
    uint64_t serial; /* this and the next, as the count began */
    uint64_t revision;
    dev_t device;
    ino_t inode;
    int64_t checked_at_ms;
};

/* Lives in shared memory. A zeroed one has no result. */
struct recount_board {
    atomic_ullong version; /* odd while `result` is being written */
    struct recount_result result;
};

/* The counting worker's. It must last as long as the process. */
struct recount {
    struct recount_board *board;
    int64_t due_ms;
    bool is_running; /* until then the thread owns the rest */
    pthread_t thread;
    char path[SETTINGS_PATH_BYTES];
    uint64_t max_logs;
    int64_t counted_at_ms;
};

/* Starts a count if one is due, which it never is under a small quota. Call it at least once a
 * second. */
void recount_tend(struct recount *recount, const struct settings *settings, int64_t now_ms);

/* Waits for the count that is running, for so long at most. */
void recount_wait(struct recount *recount, int64_t patience_ms);

struct recount_result recount_latest(const struct recount_board *board);

/*
 * Gives a number that leads to the same verdict on a newcomer as a count of the disk would. False
 * if there is none, so that the disk must be counted. `serial` is the creation lock's.
 */
MUST_CHECK bool recount_estimate(const struct recount_result *result, const struct root *root,
                                 uint64_t serial, uint64_t max_logs, int64_t now_ms,
                                 uint64_t *logs);
