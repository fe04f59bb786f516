/*
 * The local log, for a process that appends one line at a time. The file stays open between
 * appends, which halves their cost, and each append still follows the whole protocol of
 * store/log.h. The process may close the descriptor behind our back and use its number again.
 */
#pragma once

#include <limits.h>

#include "config/settings.h"
#include "store/log.h"

struct local_log {
    char root_path[PATH_MAX], log_path[PATH_MAX], marker_path[PATH_MAX];
    uint64_t cap_bytes;
    bool sync;
    struct root root; /* open only while the log is being opened */
    struct log log;
};

/* Touches nothing. A relative root is fixed to the current directory. */
MUST_CHECK bool local_log_init(struct local_log *local, const struct settings *settings,
                               struct problem *problem);

/* Whether the marker is there now. Any thread may ask at any time. */
bool local_log_is_disabled(const struct local_log *local);

/*
 * Makes the root and the log if they are missing, and waits for the lock until `deadline_ms` on
 * the monotonic clock.
 */
MUST_CHECK int local_log_append(struct local_log *local, struct text lines, int64_t deadline_ms);

/* A child must call this after a fork, or it would share its parent's lock. */
void local_log_close(struct local_log *local);
