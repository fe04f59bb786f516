#include "store/rewrite.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "store/batch_list.h"

enum {
    DRAFT_TIMEOUT_MS = 5000, /* for another process to finish rewriting the same log */
    /*
     * The log stays locked while writers that take no lock finish with the old file. So this must
     * be well under the time that other writers wait for the lock.
     */
    LATE_WRITER_TIMEOUT_MS = LOG_LOCK_TIMEOUT_MS / 2,
    OPENING_MS = 10, /* for an open() that has found the old file, but that leases do not see yet */
};

/* A file that has gone from the log's directory means that the log has been taken or replaced. */
static int or_missing(int error)
{
    return error == ENOENT ? LOG_MISSING : error;
}

/* The kernel grants a read lease only if nobody has the file open to write, and a write lease
   only if nobody else has it open at all. */
static bool can_lease(int fd, int kind)
{
    /* Whoever opens the file meanwhile sends us a signal. This one is ignored by default. */
    return fcntl(fd, F_SETSIG, SIGURG) == 0 && fcntl(fd, F_SETLEASE, kind) == 0 &&
           fcntl(fd, F_SETLEASE, F_UNLCK) == 0;
}

static bool wait_for_no_writer(const struct rewrite *rewrite, int64_t timeout_ms)
{
    int64_t deadline_ms = clock_now_ms() + timeout_ms;

    while (!rewrite->has_leases || !can_lease(rewrite->log.fd, F_RDLCK)) {
        if (clock_now_ms() >= deadline_ms)
            return false;
        clock_sleep_ms(1);
    }
    return true;
}

/* The draft's lock keeps other rewriters out, and after the rename it is the log's lock. */
static int try_draft(struct rewrite *rewrite)
{
    int fd =
        root_open_own(rewrite->log.root, rewrite->directory, ROOT_DRAFT_NAME, O_RDWR | O_APPEND);
    if (fd < 0)
        return or_missing(errno);
    int error = flock(fd, LOCK_EX | LOCK_NB) == 0 ? 0 : errno;
    if (!error && file_has_name(fd, rewrite->directory, ROOT_DRAFT_NAME)) {
        rewrite->draft = fd;
        return ftruncate(fd, 0) == 0 ? 0 : errno;
    }
    close(fd);
    return !error || error == EWOULDBLOCK ? LOG_BUSY : error;
}

static int open_draft(struct rewrite *rewrite)
{
    const struct log *log = &rewrite->log;
    int64_t deadline_ms = clock_now_ms() + DRAFT_TIMEOUT_MS;
    int error;

    rewrite->directory =
        root_open(log->root, log_place_is_local(&log->place) ? "." : log->place.directory,
                  O_RDONLY | O_DIRECTORY);
    if (rewrite->directory < 0)
        return or_missing(errno);
    while ((error = try_draft(rewrite)) == LOG_BUSY && clock_now_ms() < deadline_ms)
        clock_sleep_ms(1);
    return error;
}

/* Through a second descriptor: NFS locks only what is open to write, and leases refuse that. */
static int lock_log(const struct rewrite *rewrite, struct log *locked)
{
    log_init(locked, rewrite->log.root, rewrite->log.place);
    return log_acquire(locked, LOG_WRITE, LOG_LOCK_TIMEOUT_MS);
}

int rewrite_begin(struct rewrite *rewrite, const struct root *root, struct log_place place)
{
    struct log locked;

    *rewrite = (struct rewrite){.draft = -1, .directory = -1};
    log_init(&rewrite->log, root, place);
    int error = open_draft(rewrite);
    if (error)
        return error;
    rewrite->has_leases = log_place_is_local(&place) && can_lease(rewrite->draft, F_WRLCK);
    error = lock_log(rewrite, &locked); /* so that the size is not that of half a batch */
    if (!error)
        error = log_open(&rewrite->log, LOG_READ);
    log_close(&locked);
    return error;
}

/* Copies to the draft what the old file holds past `copied`, and takes its `status` anew. */
static int catch_up(struct rewrite *rewrite, off_t *copied)
{
    struct log *log = &rewrite->log;

    if (fstat(log->fd, &log->status) != 0)
        return errno;
    if (log->status.st_size < *copied)
        return ESTALE; /* someone has cut the log short, against the protocol */
    int error = file_copy_range(log->fd, *copied, log->status.st_size, rewrite->draft);
    *copied = log->status.st_size;
    return error;
}

static int sync_draft(const struct rewrite *rewrite)
{
    const struct stat *old = &rewrite->log.status;
    int error = file_copy_access(rewrite->draft, old);

    if (!error && (futimens(rewrite->draft, (struct timespec[]){old->st_atim, old->st_mtim}) != 0 ||
                   fsync(rewrite->draft) != 0))
        return errno;
    return error;
}

static int carry_over_late_lines(struct rewrite *rewrite, off_t *copied)
{
    int error = catch_up(rewrite, copied);

    if (error)
        return error;
    clock_sleep_ms(OPENING_MS);
    wait_for_no_writer(rewrite, LATE_WRITER_TIMEOUT_MS);
    return catch_up(rewrite, copied);
}

static int replace_locked(struct rewrite *rewrite, struct log *locked, off_t replaced)
{
    int directory = rewrite->directory;
    off_t copied = replaced;

    if (!file_has_name(rewrite->log.fd, directory, ROOT_LOG_NAME) ||
        !file_has_name(locked->fd, directory, ROOT_LOG_NAME))
        return ENOENT;
    int error = catch_up(rewrite, &copied);
    if (!error && copied > replaced)
        error = sync_draft(rewrite);
    if (!error)
        error = batch_list_confirm_all(locked);
    if (error || renameat(directory, ROOT_DRAFT_NAME, directory, ROOT_LOG_NAME) != 0)
        return error ? error : errno;
    log_close(locked);
    if (log_place_is_local(&rewrite->log.place))
        error = carry_over_late_lines(rewrite, &copied);
    /* Before any writer gets the lock, or a crash could undo the rename under a synced batch. */
    return error && error != ESTALE ? error : file_sync_directory(directory);
}

int rewrite_commit(struct rewrite *rewrite, off_t replaced)
{
    struct log locked;

    /* The slow part, while the log is still unlocked. */
    int error = sync_draft(rewrite);
    if (error)
        return or_missing(error);
    if (rewrite->has_leases && !log_is_kept_open(&rewrite->log) &&
        !wait_for_no_writer(rewrite, LOG_LOCK_TIMEOUT_MS))
        return LOG_BUSY;
    error = lock_log(rewrite, &locked);
    if (!error)
        error = or_missing(replace_locked(rewrite, &locked, replaced));
    log_close(&locked);
    return error;
}

void rewrite_end(struct rewrite *rewrite)
{
    if (rewrite->draft >= 0) {
        if (file_has_name(rewrite->draft, rewrite->directory, ROOT_DRAFT_NAME))
            unlinkat(rewrite->directory, ROOT_DRAFT_NAME, 0);
        close(rewrite->draft);
    }
    if (rewrite->directory >= 0)
        close(rewrite->directory);
    log_close(&rewrite->log);
}
