/*
 * Keeps a reading of the whole root apart from the moving of logs into the ledger. Writers of logs
 * never take it. It is a flock on a file, which works on NFS too, and those who want it queue at a
 * second file, so that neither a run of readers nor one of reclaims shuts the others out.
 */
#pragma once

#include "base/problem.h"
#include "store/root.h"

/* Longer than a round of reclaiming, or a reading of a full root, should ever take. */
enum { LEDGER_LOCK_PATIENCE_MS = 60 * 1000 };

enum ledger_lock_kind {
    LEDGER_LOCK_SHARED,    /* makes no file and needs no write access */
    LEDGER_LOCK_EXCLUSIVE, /* makes the lock's files */
};

struct ledger_lock {
    int fd;
};

/* The problem is an EX_TEMPFAIL once the patience has run out. */
MUST_CHECK bool ledger_lock_acquire(struct ledger_lock *lock, const struct root *root,
                                    enum ledger_lock_kind kind, int64_t patience_ms,
                                    struct problem *problem);

/*
 * Until the first reclaim there is no file for a reader to lock. False if one has come since, or
 * has been replaced: what was read under the lock must then be read again.
 */
bool ledger_lock_has_held(const struct ledger_lock *lock, const struct root *root);

void ledger_lock_release(struct ledger_lock *lock);
