/*
 * One log, and the protocol that everything which changes a log follows:
 *
 *   1. Open events.log and take an exclusive flock on it.
 *   2. Check that the path still names that file. If not, close it and start again.
 *   3. Append, replace the file by a rename, or remove it. Then close it.
 *
 * Step 2 is what keeps a writer that waited for the lock from appending to a file that has been
 * replaced or taken away in the meantime.
 */
#pragma once

#include <sys/stat.h>

#include "store/root.h"

/* How long a writer waits for a lock before it gives up on the batch. */
enum { LOG_LOCK_TIMEOUT_MS = 1000 };

/*
 * A function that works on a log returns 0, an errno value, or one of these. They are negative, so
 * that no failure of the system can be mistaken for one.
 */
enum {
    LOG_MISSING = -1, /* there is no such log, or no longer this one; it is closed */
    LOG_BUSY = -2,    /* someone else has the lock */
    LOG_FULL = -3,
};

/* Whether `error` is an errno value, and not 0 or one of those three. */
static inline bool log_is_failure(int error)
{
    return error > 0;
}

enum log_access {
    LOG_READ,
    LOG_WRITE,  /* reading too; every write appends */
    LOG_CREATE, /* as LOG_WRITE, and makes what is missing; a hosted pool asks the quota first */
};

struct log {
    const struct root *root;
    struct log_place place;
    struct log_path path;
    int fd;
    struct stat status; /* as of the last open or lock, with our own appends in its size */
    off_t own_end;      /* where our last append to the open file ended, or 0 */
};

void log_init(struct log *log, const struct root *root, struct log_place place);

/*
 * Like stat, but fills in only the type, device, inode and size of `path`, or of `directory` itself
 * if the path is "". Returns 0 or an errno value. It avoids the file's times because, on Linux 6.13
 * and later, reading them makes the next write twice as slow. log_try_open and log_try_lock use it,
 * so they too leave the rest of `status` unset.
 */
MUST_CHECK int log_look(int directory, const char *path, struct stat *status);

/*
 * Opens a regular file only, through no symlink. LOG_BUSY while someone holds a lease on it, as a
 * file server may, and as a rewrite of the local log does for an instant.
 */
MUST_CHECK int log_try_open(struct log *log, enum log_access access);

/* As log_try_open, but waits for a lease as long as for a lock, and then fails. */
MUST_CHECK int log_open(struct log *log, enum log_access access);

/* Steps 1 and 2 on an open log, without waiting. */
MUST_CHECK int log_try_lock(struct log *log);

/* Steps 1 and 2 from the start, again and again for up to `timeout_ms`. Closed unless it is 0. */
MUST_CHECK int log_acquire(struct log *log, enum log_access access, int64_t timeout_ms);

/*
 * For a writer that may take its appends back after holding the lock for long, as when a sync
 * fails. Until the log is closed, readers stop at its present end.
 */
void log_mark_unsettled(const struct log *log);

/*
 * Whether another writer has marked the log as unsettled, which means it is waiting for the disk.
 */
bool log_is_unsettled(const struct log *log);

/*
 * For a reader: sets the size in `status` to one that no writer will take back. If a writer keeps
 * the log locked for some milliseconds without marking it as unsettled, `status` is left as it is.
 */
void log_settle(struct log *log);

/*
 * Appends whole lines to a locked log, all or none, and never past `cap_bytes`. A torn line at
 * the end of the file is closed first.
 */
MUST_CHECK int log_append(struct log *log, struct text lines, uint64_t cap_bytes);

/*
 * Sends our appends to a network filesystem's server, as closing the log would, but keeps the lock.
 * Such a filesystem may only now report that they failed. On a local one it does nothing.
 */
MUST_CHECK int log_flush(struct log *log);

/* Syncs the file, and with `is_new` the directories that lead to it. */
MUST_CHECK int log_sync(struct log *log, bool is_new);

/* Syncs the content of a file beside the log, if it is there. */
MUST_CHECK int log_sync_companion(const struct log *log, const char *name);

/* Takes back our appends down to `size`, unless a writer without the lock has added more. */
void log_undo(struct log *log, off_t size);

/* Removes the files that go with the log in that place: its note, and its list of batches. */
void log_remove_companions(const struct root *root, const struct log_place *place);

/* Removes a locked log and its companions, and its directory if that is then empty. */
MUST_CHECK int log_remove(struct log *log);

/*
 * Says that a locked log will stay open between appends that follow the protocol, so that a
 * rewrite does not wait for it to be closed. This lasts until the log is closed.
 */
void log_keep_open(const struct log *log);
bool log_is_kept_open(const struct log *log);

void log_unlock(const struct log *log);

/* Unlocks too. Safe on a log that is not open. */
void log_close(struct log *log);

/* Describes an errno value of these functions. */
const char *log_error_text(int error);
