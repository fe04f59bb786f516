#include "store/log.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/clock.h"

/* Our errno for a log that is not a regular file; open gives the same for a socket. */
enum { NOT_REGULAR = ENXIO };

/* Many times what an append takes. */
enum { SETTLE_PATIENCE_MS = 20 };

static enum log_result fail(struct log *log, int error)
{
    log->error = error;
    return LOG_FAILED;
}

void log_init(struct log *log, const struct root *root, const struct log_id *id)
{
    struct buffer path = BUFFER_OVER(log->path);

    log->root = root;
    log->id = *id;
    log->fd = -1;
    log->error = 0;
    if (!log_id_is_local(id)) {
        buffer_add(&path, (struct text){id->hex, LOG_ID_LENGTH});
        buffer_add_byte(&path, '/');
    }
    buffer_add(&path, (struct text){ROOT_LOG_NAME, sizeof ROOT_LOG_NAME});
}

static int adopt_and_close(const struct root *root, int fd)
{
    int error = root_adopt(root, fd);

    close(fd);
    return error;
}

static int make_directory(const struct log *log)
{
    if (mkdirat(log->root->fd, log->id.hex, 0700) != 0)
        return errno == EEXIST ? 0 : errno;
    int fd = root_open(log->root, log->id.hex, O_RDONLY | O_DIRECTORY);
    return fd < 0 ? errno : adopt_and_close(log->root, fd);
}

static int make_file(const struct log *log)
{
    int error = log_id_is_local(&log->id) ? 0 : make_directory(log);
    if (error)
        return error;
    int fd = root_open(log->root, log->path, O_WRONLY | O_CREAT | O_EXCL);
    if (fd >= 0)
        return adopt_and_close(log->root, fd);
    error = errno == EEXIST ? 0 : errno;
    if (error && !log_id_is_local(&log->id))
        unlinkat(log->root->fd, log->id.hex, AT_REMOVEDIR);
    return error;
}

enum log_result log_try_open(struct log *log, enum log_access access)
{
    int flags = access == LOG_READ ? O_RDONLY : O_RDWR | O_APPEND | O_NOATIME;

    log_close(log);
    log->own_end = 0;
    log->fd = root_open(log->root, log->path, flags);
    if (log->fd < 0 && errno == ENOENT && access == LOG_CREATE) {
        int error = make_file(log);
        if (error && error != ENOENT)
            return fail(log, error);
        log->fd = root_open(log->root, log->path, flags);
    }
    if (log->fd < 0 && errno == EPERM) /* only a file's owner may ask for O_NOATIME */
        log->fd = root_open(log->root, log->path, flags & ~O_NOATIME);
    if (log->fd < 0 && errno == EWOULDBLOCK)
        return LOG_BUSY;
    if (log->fd < 0)
        return errno == ENOENT ? LOG_MISSING : fail(log, errno);

    int error = fstat(log->fd, &log->status) != 0 ? errno : 0;
    if (!error && S_ISREG(log->status.st_mode))
        return LOG_OK;
    log_close(log);
    return fail(log, error ? error : NOT_REGULAR);
}

enum log_result log_open(struct log *log, enum log_access access)
{
    enum log_result result = log_try_open(log, access);

    for (int tries = 0; result == LOG_BUSY && tries < LOG_LOCK_PATIENCE_MS; tries++) {
        clock_sleep_ms(1);
        result = log_try_open(log, access);
    }
    return result == LOG_BUSY ? fail(log, EWOULDBLOCK) : result;
}

enum log_result log_try_lock(struct log *log)
{
    struct stat named;

    if (flock(log->fd, LOCK_EX | LOCK_NB) != 0)
        return errno == EWOULDBLOCK ? LOG_BUSY : fail(log, errno);
    int error = fstatat(log->root->fd, log->path, &named, AT_SYMLINK_NOFOLLOW) != 0 ? errno : 0;
    if (!error && named.st_ino == log->status.st_ino && named.st_dev == log->status.st_dev) {
        log->status = named;
        return LOG_OK;
    }
    log_close(log);
    return !error || error == ENOENT ? LOG_MISSING : fail(log, error);
}

enum log_result log_acquire(struct log *log, enum log_access access, int64_t patience_ms)
{
    int64_t deadline = clock_now_ms() + patience_ms;

    for (;; clock_sleep_ms(1)) {
        enum log_result result = log_open(log, access);
        if (result != LOG_OK)
            return result;
        result = log_try_lock(log);
        if (result == LOG_OK)
            return result;
        log_close(log);
        if (result == LOG_FAILED)
            return result;
        if (clock_now_ms() >= deadline)
            return LOG_BUSY;
    }
}

void log_settle(struct log *log)
{
    struct stat settled;

    for (int tries = 0; flock(log->fd, LOCK_SH | LOCK_NB) != 0; tries++) {
        if (errno != EWOULDBLOCK || tries == SETTLE_PATIENCE_MS)
            return;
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
    if (fstat(log->fd, &now) == 0 && now.st_size == log->status.st_size &&
        ftruncate(log->fd, size) == 0)
        log->status.st_size = size;
}

enum log_result log_append(struct log *log, struct text lines, uint64_t cap_bytes)
{
    off_t size = log->status.st_size;
    char last = '\n';
    char line_end = '\n';

    if (size > 0 && size != log->own_end && pread(log->fd, &last, 1, size - 1) < 0)
        return fail(log, errno);
    struct iovec parts[] = {{&line_end, last != '\n'}, {(char *)lines.data, lines.length}};
    size_t length = parts[0].iov_len + parts[1].iov_len;
    if ((uint64_t)size + length > cap_bytes)
        return LOG_FULL;

    /* One write, so that the batch stays whole beside writers that take no lock. */
    ssize_t written = last == '\n' ? write(log->fd, lines.data, lines.length)
                                   : writev(log->fd, parts, COUNT_OF(parts));
    if (written < 0)
        return fail(log, errno);
    log->status.st_size += written;
    if ((size_t)written < length) {
        log_undo(log, size);
        return fail(log, ENOSPC);
    }
    log->own_end = log->status.st_size;
    return LOG_OK;
}

static int sync_directories(const struct log *log)
{
    if (!log_id_is_local(&log->id)) {
        int fd = root_open(log->root, log->id.hex, O_RDONLY | O_DIRECTORY);
        int error = fd < 0 || fsync(fd) != 0 ? errno : 0;
        if (fd >= 0)
            close(fd);
        if (error && error != ENOENT) /* whoever took the log away has synced what it held */
            return error;
    }
    return fsync(log->root->fd) != 0 ? errno : 0;
}

enum log_result log_sync(struct log *log, bool is_new)
{
    int error = fdatasync(log->fd) != 0 ? errno : 0;

    if (!error && is_new)
        error = sync_directories(log);
    return error ? fail(log, error) : LOG_OK;
}

enum log_result log_remove(struct log *log)
{
    if (unlinkat(log->root->fd, log->path, 0) != 0)
        return fail(log, errno);
    if (!log_id_is_local(&log->id))
        unlinkat(log->root->fd, log->id.hex, AT_REMOVEDIR);
    return LOG_OK;
}

/*
 * The sign is a shared lock on a byte that no log reaches. Where flock is itself a lock on all
 * bytes, as on NFS, log_unlock removes the sign too, so it is never in another writer's way.
 */
static struct flock sign(short type)
{
    return (struct flock){.l_type = type, .l_start = INT64_MAX - 1, .l_len = 1};
}

void log_keep_open(const struct log *log)
{
    struct flock lock = sign(F_RDLCK);

    fcntl(log->fd, F_OFD_SETLK, &lock);
}

bool log_is_kept_open(const struct log *log)
{
    struct flock lock = sign(F_WRLCK);

    return fcntl(log->fd, F_OFD_GETLK, &lock) == 0 && lock.l_type == F_RDLCK;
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
