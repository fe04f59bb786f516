/*
 * The lock under which a hosted pool makes logs, on every host that shares the root.
 *
 * Its file holds a token that changes before each new log. Redis keeps the same token beside its
 * count of logs, so a count that has missed a log, as a replica's can, is known to be stale.
 */
#pragma once

#include "store/log.h"

struct creation_lock {
    int fd;
    int error;
    uint64_t token;
};

/* Does not wait. Gives LOG_OK, LOG_BUSY, or LOG_FAILED with `error`. */
MUST_CHECK enum log_result creation_lock_try(struct creation_lock *lock, const struct root *root);

/* Returns 0 or an errno value. No log may be made unless this has succeeded. */
MUST_CHECK int creation_lock_set_token(const struct creation_lock *lock, uint64_t token);

void creation_lock_release(struct creation_lock *lock);
