/*
 * Counts a large root in the background, so that a newcomer does not wait for it. One worker has a
 * thread count the logs every few seconds, with no lock, and shares the result with the others.
 *
 * The quota stays exact. A count cannot miss a log that was there from its start to its end. And
 * before any pool makes a log, it raises the serial number in the creation lock's file. So the
 * count, plus the rise of the serial number since the count began, is an upper bound on the logs.
 *
 * While that bound is under the quota, there is room for a newcomer. Once it is not, the bound is
 * no reason to refuse, since it may be too high. The disk is then counted under the lock, as
 * limits/protocol.h describes, unless nothing has changed since an exact count.
 *
 * Logs that something other than a pool puts in the root are found by the next count.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "config/settings.h"
#include "store/root.h"

/* A root with fewer logs is counted when a newcomer needs it, which takes under 10 ms. */
enum { RECOUNT_FEWEST_LOGS = 2048 };

/*
 * An older result is ignored: the worker that counts may have been killed, or the volume may hang.
 */
enum { RECOUNT_GOOD_FOR_MS = 15000 };

struct recount_result {
    uint64_t logs;
    bool is_exact;   /* if not, `logs` includes directories that hold no log */
    uint64_t serial; /* the creation lock's, when the count began */
    uint64_t revision;
    dev_t device;
    ino_t inode;
    int64_t checked_at_ms;
};

/* Lives in shared memory. A zeroed one has no result. */
struct recount_shared {
    atomic_ullong version; /* odd while `result` is being written */
    struct recount_result result;
};

/* The state of the worker that counts. It must last as long as the process. */
struct recount {
    struct recount_shared *shared;
    int64_t due_ms;
    bool is_running; /* while it is, only the thread may use the fields below */
    pthread_t thread;
    char path[SETTINGS_PATH_BYTES];
    uint64_t max_logs;
    int64_t counted_at_ms;
};

/* Starts a count if one is due. Under a small quota none ever is. Call it about once a second. */
void recount_tick(struct recount *recount, const struct settings *settings, int64_t now_ms);

/* Waits for the count that is running, for at most `timeout_ms`. */
void recount_wait(struct recount *recount, int64_t timeout_ms);

struct recount_result recount_latest(const struct recount_shared *shared);

/*
 * Sets `logs` to a number that is under the quota exactly if a count of the disk would be. Returns
 * false if no such number is known, and then the disk must be counted. `serial` is the creation
 * lock's serial number.
 */
MUST_CHECK bool recount_estimate(const struct recount_result *result, const struct root *root,
                                 uint64_t serial, uint64_t max_logs, int64_t now_ms,
                                 uint64_t *logs);
