#include "store/ledger_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

#define QUEUE_NAME ".ledger.queue"

enum { POLL_MS = 2 };

/*
 * A backup script that runs flock(1) as root may have made the file, so that we cannot write to it.
 * Opening it to read is enough, except on NFS.
 */
static int open_for_exclusive(const struct root *root, const char *name)
{
    int fd = root_open_own(root, root->fd, name, O_RDWR);

    return fd < 0 && errno == EACCES ? root_open_own(root, root->fd, name, O_RDONLY) : fd;
}

/* `fd` is -1 if a reader finds no such file. The caller closes it either way. */
static int lock_file(const struct root *root, const char *name, enum ledger_lock_kind kind,
                     int64_t deadline_ms, int *fd)
{
    bool shared = kind == LEDGER_LOCK_SHARED;

    *fd = shared ? root_open(root, name, O_RDONLY) : open_for_exclusive(root, name);
    if (*fd < 0)
        return shared && errno == ENOENT ? 0 : errno;
    while (flock(*fd, (shared ? LOCK_SH : LOCK_EX) | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK || clock_now_ms() >= deadline_ms)
            return errno;
        clock_sleep_ms(POLL_MS);
    }
    return 0;
}

bool ledger_lock_acquire(struct ledger_lock *lock, const struct root *root,
                         enum ledger_lock_kind kind, int64_t timeout_ms, struct problem *problem)
{
    int64_t deadline_ms = clock_now_ms() + timeout_ms;
    struct ledger_lock queue;

    lock->fd = -1;
    int error = lock_file(root, QUEUE_NAME, kind, deadline_ms, &queue.fd);
    if (!error)
        error = lock_file(root, ROOT_LEDGER_LOCK_NAME, kind, deadline_ms, &lock->fd);
    ledger_lock_release(&queue);
    if (!error)
        return true;
    ledger_lock_release(lock);
    if (error == EWOULDBLOCK)
        return FAIL_AS(problem, EX_TEMPFAIL,
                       "another process keeps " ROOT_LEDGER_LOCK_NAME
                       " locked; lslocks shows which");
    return FAIL(problem, "cannot lock " ROOT_LEDGER_LOCK_NAME ": %s%s", strerror(error),
                error == EACCES ? "; run as the root's owner, who must own that file" : "");
}

bool ledger_lock_has_held(const struct ledger_lock *lock, const struct root *root)
{
    if (lock->fd >= 0)
        return file_has_name(lock->fd, root->fd, ROOT_LEDGER_LOCK_NAME);
    return faccessat(root->fd, ROOT_LEDGER_LOCK_NAME, F_OK, 0) != 0;
}

void ledger_lock_release(struct ledger_lock *lock)
{
    if (lock->fd >= 0)
        close(lock->fd);
    lock->fd = -1;
}
