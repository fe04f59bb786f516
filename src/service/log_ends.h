/*
 * Where this pool's last append to each recent log ended. A log that still ends there ends in a
 * whole line, so the next append need not read its last byte. Any other writer, or a write that a
 * kill tears, changes the size, and a rewrite changes the file. It lives in shared memory.
 */
#pragma once

#include <stdatomic.h>

#include "store/log.h"

enum { LOG_ENDS_SLOTS = 16381 }; /* a prime, since inodes' numbers come in strides */

struct log_ends {
    atomic_ullong marks[LOG_ENDS_SLOTS]; /* each is a hash of a path, a file and a size */
};

/* For a log that has just been locked: sets its `own_end`, if it ends where the pool left it. */
void log_ends_recall(const struct log_ends *ends, struct log *log);

/* After an append that will not be taken back. */
void log_ends_note(struct log_ends *ends, const struct log *log);
