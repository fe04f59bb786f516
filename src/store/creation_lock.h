/*
 * The lock under which a hosted pool makes logs, on every host that shares the root.
 *
 * Its file holds the token that limits/protocol.h explains. The token is stored XOR the root's
 * revision, so it changes whenever anything else adds an entry to the root or removes one.
 *
 * The file also holds a serial number, which rises by one for each log that a pool makes. Earlier
 * releases write only the token. The serial is stored XOR the token, so it then jumps to a random
 * value, which shows that it can no longer be trusted.
 */
#pragma once

#include "store/root.h"

struct creation_lock {
    const struct root *root;
    int fd;
    uint64_t token;
    uint64_t serial;
};

/* Does not wait. Returns 0, EWOULDBLOCK if another process has the lock, or another errno value. */
MUST_CHECK int creation_lock_try(struct creation_lock *lock, const struct root *root);

/* Whether someone is making a log at this moment. */
bool creation_lock_is_taken(const struct root *root);

/* 0 if this user could take the lock, or make its file; or else an errno value. */
MUST_CHECK int creation_lock_check_access(const struct root *root);

/* The highest serial whose log has either been made or been given up. It needs no lock. */
uint64_t creation_lock_settled_serial(const struct root *root);

/* Sets the token and raises the serial. It must succeed before a log is made. 0 or errno. */
MUST_CHECK int creation_lock_announce_log(struct creation_lock *lock, uint64_t token);

/* Call it after making the log, because the new directory has changed the token. 0 or errno. */
MUST_CHECK int creation_lock_set_token(const struct creation_lock *lock, uint64_t token);

void creation_lock_release(struct creation_lock *lock);
