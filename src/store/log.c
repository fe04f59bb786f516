#include "store/log.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

/* Our errno for a log that is not a regular file; open gives the same for a socket. */
enum { NOT_REGULAR = ENXIO };

/* Many times what an append takes. */
enum { SETTLE_TIMEOUT_MS = 20 };

void log_init(struct log *log, const struct root *root, struct log_place place)
{
    log->root = root;
    log->place = place;
    log->path = log_place_path(&place, ROOT_LOG_NAME);
    log->fd = -1;
}

static int adopt_and_close(const struct root *root, int fd)
{
    int error = root_adopt(root, fd);

    close(fd);
    return error;
}

static int make_directory(const struct log *log)
{
    if (mkdirat(log->root->fd, log->place.directory, 0700) != 0)
        return errno == EEXIST ? 0 : errno;
    int fd = root_open(log->root, log->place.directory, O_RDONLY | O_DIRECTORY);
    return fd < 0 ? errno : adopt_and_close(log->root, fd);
}

static int make_file(const struct log *log)
{
    int error = log_place_is_local(&log->place) ? 0 : make_directory(log);
    if (error)
        return error;
    int fd = root_open(log->root, log->path.text, O_WRONLY | O_CREAT | O_EXCL);
    if (fd >= 0)
        return adopt_and_close(log->root, fd);
    error = errno == EEXIST ? 0 : errno;
    if (error && !log_place_is_local(&log->place))
        unlinkat(log->root->fd, log->place.directory, AT_REMOVEDIR);
    return error;
}

int log_look(int directory, const char *path, struct stat *status)
{
    struct statx found;

    if (statx(directory, path, AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW,
              STATX_TYPE | STATX_INO | STATX_SIZE, &found) != 0)
        return errno;
    status->st_dev = makedev(found.stx_dev_major, found.stx_dev_minor);
    status->st_ino = found.stx_ino;
    status->st_mode = found.stx_mode;
    status->st_size = (off_t)found.stx_size;
    return 0;
}

static int complete_status(struct log *log)
{
    int error = fstat(log->fd, &log->status) == 0 ? 0 : errno;

    if (error)
        log_close(log);
    return error;
}

int log_try_open(struct log *log, enum log_access access)
{
    int flags = access == LOG_READ ? O_RDONLY : O_RDWR | O_APPEND | O_NOATIME;

    log_close(log);
    log->own_end = 0;
    log->fd = root_open(log->root, log->path.text, flags);
    if (log->fd < 0 && errno == ENOENT && access == LOG_CREATE) {
        int error = make_file(log);
        if (error && error != ENOENT)
            return error;
        log->fd = root_open(log->root, log->path.text, flags);
    }
    if (log->fd < 0 && errno == EPERM) /* only a file's owner may ask for O_NOATIME */
        log->fd = root_open(log->root, log->path.text, flags & ~O_NOATIME);
    if (log->fd < 0 && errno == EWOULDBLOCK)
        return LOG_BUSY;
    if (log->fd < 0)
        return errno == ENOENT ? LOG_MISSING : errno;

    int error = log_look(log->fd, "", &log->status);
    if (!error && S_ISREG(log->status.st_mode))
        return 0;
    log_close(log);
    return error ? error : NOT_REGULAR;
}

int log_open(struct log *log, enum log_access access)
{
    int error = log_try_open(log, access);

    for (int tries = 0; error == LOG_BUSY && tries < LOG_LOCK_TIMEOUT_MS; tries++) {
        clock_sleep_ms(1);
        error = log_try_open(log, access);
    }
    if (error)
        return error == LOG_BUSY ? EWOULDBLOCK : error;
    return complete_status(log);
}

int log_try_lock(struct log *log)
{
    struct stat named = {0};

    if (flock(log->fd, LOCK_EX | LOCK_NB) != 0)
        return errno == EWOULDBLOCK ? LOG_BUSY : errno;
    int error = log_look(log->root->fd, log->path.text, &named);
    if (!error && named.st_ino == log->status.st_ino && named.st_dev == log->status.st_dev) {
        log->status.st_size = named.st_size;
        return 0;
    }
    log_close(log);
    return !error || error == ENOENT ? LOG_MISSING : error;
}

int log_acquire(struct log *log, enum log_access access, int64_t timeout_ms)
{
    int64_t deadline = clock_now_ms() + timeout_ms;

    for (;; clock_sleep_ms(1)) {
        int error = log_open(log, access);
        if (error)
            return error;
        error = log_try_lock(log);
        if (!error)
            return complete_status(log);
        log_close(log);
        if (log_is_failure(error))
            return error;
        if (clock_now_ms() >= deadline)
            return LOG_BUSY;
    }
}

/*
 * A writer tells others about itself by holding a shared fcntl lock on one byte, far past the end
 * of any log. Nothing has to be cleaned up after a kill, and flock does not see such locks. On NFS
 * it does, but there log_unlock lifts them too, so they are never in another writer's way.
 *
 * KEPT_OPEN_BYTE says that the writer keeps the log open. Byte UNSETTLED_BYTES + N says that all
 * from offset N on may be taken back.
 */
#define KEPT_OPEN_BYTE (INT64_MAX - 1)
#define UNSETTLED_BYTES (INT64_MAX / 2)

static void lock_byte(const struct log *log, off_t byte)
{
    fcntl(log->fd, F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK, .l_start = byte, .l_len = 1});
}

/* A byte from `first` to `last` that another writer has locked, or -1. */
static off_t find_locked_byte(const struct log *log, off_t first, off_t last)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = first, .l_len = last - first + 1};

    return fcntl(log->fd, F_OFD_GETLK, &lock) == 0 && lock.l_type == F_RDLCK ? lock.l_start : -1;
}

void log_mark_unsettled(const struct log *log)
{
    lock_byte(log, UNSETTLED_BYTES + log->status.st_size);
}

bool log_is_unsettled(const struct log *log)
{
    return find_locked_byte(log, UNSETTLED_BYTES, KEPT_OPEN_BYTE - 1) >= UNSETTLED_BYTES;
}

void log_settle(struct log *log)
{
    struct stat settled;

    for (int tries = 0; flock(log->fd, LOCK_SH | LOCK_NB) != 0; tries++) {
        if (errno != EWOULDBLOCK || tries == SETTLE_TIMEOUT_MS)
            return;
        off_t byte = find_locked_byte(log, UNSETTLED_BYTES, KEPT_OPEN_BYTE - 1);
        if (byte >= UNSETTLED_BYTES) {
            log->status.st_size = byte - UNSETTLED_BYTES;
            return;
        }
        clock_sleep_ms(1);
    }
    if (fstat(log->fd, &settled) == 0)
        log->status = settled;
    log_unlock(log);
}

void log_undo(struct log *log, off_t size)
{
    struct stat now;

    log->own_end = 0;
    if (fstat(log->fd, &now) != 0 || now.st_size > log->status.st_size)
        return;
    if (now.st_size <= size) /* a failed flush has dropped them already */
        log->status.st_size = now.st_size;
    else if (ftruncate(log->fd, size) == 0)
        log->status.st_size = size;
}

int log_append(struct log *log, struct text lines, uint64_t cap_bytes)
{
    off_t size = log->status.st_size;
    char last = '\n';
    char line_end = '\n';

    if (size > 0 && size != log->own_end && pread(log->fd, &last, 1, size - 1) < 0)
        return errno;
    struct iovec parts[] = {{&line_end, last != '\n'}, {(char *)lines.data, lines.length}};
    size_t length = parts[0].iov_len + parts[1].iov_len;
    if ((uint64_t)size + length > cap_bytes)
        return LOG_FULL;

    /* One write, so that the batch stays whole beside writers that take no lock. */
    ssize_t written = last == '\n' ? write(log->fd, lines.data, lines.length)
                                   : writev(log->fd, parts, COUNT_OF(parts));
    if (written < 0)
        return errno;
    log->status.st_size += written;
    if ((size_t)written < length) {
        log_undo(log, size);
        return ENOSPC;
    }
    log->own_end = log->status.st_size;
    return 0;
}

int log_flush(struct log *log)
{
    if (log->root->has_local_filesystem && log->status.st_dev == log->root->device)
        return 0;
    int copy = fcntl(log->fd, F_DUPFD_CLOEXEC, 0);
    return copy >= 0 && close(copy) == 0 ? 0 : errno;
}

static int sync_directories(const struct log *log)
{
    if (!log_place_is_local(&log->place)) {
        int fd = root_open(log->root, log->place.directory, O_RDONLY | O_DIRECTORY);
        int error = fd < 0 ? errno : file_sync_directory(fd);
        if (fd >= 0)
            close(fd);
        if (error && error != ENOENT) /* whoever took the log away has synced what it held */
            return error;
    }
    return file_sync_directory(log->root->fd);
}

int log_sync(struct log *log, bool is_new)
{
    int error = fdatasync(log->fd) != 0 ? errno : 0;

    return !error && is_new ? sync_directories(log) : error;
}

int log_sync_companion(const struct log *log, const char *name)
{
    int fd = root_open(log->root, log_place_path(&log->place, name).text, O_WRONLY);

    if (fd < 0)
        return errno == ENOENT ? 0 : errno;
    int error = fdatasync(fd) == 0 ? 0 : errno;
    close(fd);
    return error;
}

void log_remove_companions(const struct root *root, const struct log_place *place)
{
    unlinkat(root->fd, log_place_path(place, ROOT_NOTE_NAME).text, 0);
    unlinkat(root->fd, log_place_path(place, ROOT_BATCHES_NAME).text, 0);
}

int log_remove(struct log *log)
{
    /* These first: once the log has gone, a writer may make them all anew. */
    log_remove_companions(log->root, &log->place);
    if (unlinkat(log->root->fd, log->path.text, 0) != 0)
        return errno;
    if (!log_place_is_local(&log->place))
        unlinkat(log->root->fd, log->place.directory, AT_REMOVEDIR);
    return 0;
}

void log_keep_open(const struct log *log)
{
    lock_byte(log, KEPT_OPEN_BYTE);
}

bool log_is_kept_open(const struct log *log)
{
    return find_locked_byte(log, KEPT_OPEN_BYTE, KEPT_OPEN_BYTE) >= 0;
}

void log_unlock(const struct log *log)
{
    flock(log->fd, LOCK_UN);
}

void log_close(struct log *log)
{
    if (log->fd >= 0)
        close(log->fd);
    log->fd = -1;
}

const char *log_error_text(int error)
{
    if (error == ELOOP || error == ENOTDIR)
        return "a symlink or other file is in the place of a log or its directory";
    return error == NOT_REGULAR ? "a log is not a regular file" : strerror(error);
}
