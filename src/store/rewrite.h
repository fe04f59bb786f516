/*
 * Replaces the start of a log while others go on appending to it. The new start is written to a
 * draft with the log unlocked; the lock is held only to copy what came since, and to rename.
 *
 * The local log may have writers that take no lock. It is replaced only at a moment when none has
 * it open, and what they still add to the old file is carried over. Such a line is lost only if
 * its writer opens the log in the instant before the rename and then waits half a second to
 * write, or if this process is killed before it has carried the line over. On a filesystem
 * without leases, such as NFS, nobody can tell who has a file open: there a line is lost if its
 * writer opened the log before the rename and writes more than half a second after it. The same
 * goes while libusagelog has the log open in some process (see log_keep_open).
 */
#pragma once

#include "store/log.h"

struct rewrite {
    struct log log; /* open for reading; its `status` has the size to read up to */
    int draft;      /* write the new start here */
    int directory;
    bool has_leases;
};

/* LOG_BUSY if the log stays locked, or is being rewritten already. Call rewrite_end either way. */
MUST_CHECK int rewrite_begin(struct rewrite *rewrite, const struct root *root,
                             struct log_place place);

/*
 * Puts the draft in the place of the log's first `replaced` bytes, atomically and durably. The log
 * keeps its owner, mode and time of last writing. LOG_MISSING if it has been taken or replaced.
 */
MUST_CHECK int rewrite_commit(struct rewrite *rewrite, off_t replaced);

/* Removes a draft that was not committed. */
void rewrite_end(struct rewrite *rewrite);
