/*
 * The lock under which a hosted pool makes logs, on every host that shares the root.
 *
 * Its file holds the token that limits/protocol.h explains. The token also changes by itself when
 * anything else adds to the root or takes from it.
 */
#pragma once

#include "store/log.h"

struct creation_lock {
    const struct root *root;
    int fd;
    int error;
    uint64_t token;
};

/* Does not wait. Gives LOG_OK, LOG_BUSY, or LOG_FAILED with `error`. */
MUST_CHECK enum log_result creation_lock_try(struct creation_lock *lock, const struct root *root);

/* Whether someone is making a log at this moment. */
bool creation_lock_is_taken(const struct root *root);

/*
 * Returns 0 or an errno value. It must succeed before a log is made. Call it again afterwards, or
 * the log's own directory will have changed the token.
 */
MUST_CHECK int creation_lock_set_token(const struct creation_lock *lock, uint64_t token);

void creation_lock_release(struct creation_lock *lock);
