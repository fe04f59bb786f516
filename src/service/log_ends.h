/*
 * Saves a read for most batches. Before an append, the log's last byte is read to see whether its
 * last line is unfinished. That is needless if the log still ends where this pool's last append to
 * it ended, so that place is remembered here, in shared memory. Any other writer changes the log's
 * size, as does a write that a kill cuts short, and compaction changes its inode.
 */
#pragma once

#include <stdatomic.h>

#include "store/log.h"

enum { LOG_ENDS_SLOTS = 16381 }; /* a prime, since inodes' numbers come in strides */

struct log_ends {
    atomic_ullong fingerprints[LOG_ENDS_SLOTS]; /* each is a hash of a path, an inode and a size */
};

/* For a log that has just been locked: sets its `own_end`, if it ends where the pool left it. */
void log_ends_recall(const struct log_ends *ends, struct log *log);

/* After an append that will not be taken back. */
void log_ends_note(struct log_ends *ends, const struct log *log);
