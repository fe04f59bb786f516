/*
 * Keeps reclaim from moving logs into the ledger while the whole root is being read. Writers of
 * logs never take this lock. It is a flock on a file, which works on NFS too. Whoever wants it
 * first locks a second file as a queue, so that readers cannot starve reclaim, nor reclaim the
 * readers.
 */
#pragma once

#include "base/problem.h"
#include "store/root.h"

/* Longer than a round of reclaiming, or a reading of a full root, should ever take. */
enum { LEDGER_LOCK_TIMEOUT_MS = 60 * 1000 };

enum ledger_lock_kind {
    LEDGER_LOCK_SHARED,    /* makes no file and needs no write access */
    LEDGER_LOCK_EXCLUSIVE, /* makes the lock's files */
};

struct ledger_lock {
    int fd;
};

/* The problem is an EX_TEMPFAIL once the timeout has passed. */
MUST_CHECK bool ledger_lock_acquire(struct ledger_lock *lock, const struct root *root,
                                    enum ledger_lock_kind kind, int64_t timeout_ms,
                                    struct problem *problem);

/*
 * Until the first reclaim there is no file for a reader to lock. This is false if the file has been
 * made or replaced since ledger_lock_acquire, and the caller must then read everything again.
 */
bool ledger_lock_has_held(const struct ledger_lock *lock, const struct root *root);

void ledger_lock_release(struct ledger_lock *lock);
