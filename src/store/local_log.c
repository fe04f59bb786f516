#include "store/local_log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/clock.h"

static bool join(char *path, const char *directory, const char *name)
{
    return snprintf(path, PATH_MAX, "%s%s%s", directory, directory[0] ? "/" : "", name) < PATH_MAX;
}

/* Returns 0 or an errno value. */
static int fix_paths(struct local_log *local, const char *root)
{
    char current[PATH_MAX] = "";

    if (root[0] != '/' && !getcwd(current, sizeof current))
        return errno;
    bool fits = join(local->root_path, current, root) &&
                join(local->log_path, local->root_path, ROOT_LOG_NAME) &&
                join(local->marker_path, local->root_path, ROOT_MARKER_NAME);
    return fits ? 0 : ENAMETOOLONG;
}

bool local_log_init(struct local_log *local, const struct settings *settings,
                    struct problem *problem)
{
    local->cap_bytes = settings->max_log_bytes;
    local->sync = settings->fsync;
    root_init(&local->root, local->root_path);
    local->root.is_local = true;
    log_init(&local->log, &local->root, LOG_PLACE_LOCAL);
    int error = fix_paths(local, settings->root);
    return !error || FAIL(problem, "cannot use USAGE_DIR: %s", strerror(error));
}

bool local_log_is_disabled(const struct local_log *local)
{
    struct stat status;

    return lstat(local->marker_path, &status) == 0;
}

/* Whether `path` is the file that was opened. If it is a different file, errno is 0. */
static bool is_same_file(const struct log *log, int directory, const char *path, off_t *size)
{
    struct stat found;

    errno = log_look(directory, path, &found);
    if (errno)
        return false;
    *size = found.st_size;
    return found.st_ino == log->status.st_ino && found.st_dev == log->status.st_dev;
}

/* Forgets a descriptor that is no longer ours, so that it is neither written to nor closed. */
static bool is_still_open(struct log *log)
{
    off_t size;

    if (log->fd >= 0 && !is_same_file(log, log->fd, "", &size) && (errno == 0 || errno == EBADF))
        log->fd = -1;
    return log->fd >= 0;
}

/* Looks the log up by its whole path, so that a replaced root is noticed in the same step. */
static bool lock_again(struct local_log *local)
{
    struct log *log = &local->log;

    if (!is_still_open(log) || flock(log->fd, LOCK_EX | LOCK_NB) != 0)
        return false;
    if (is_same_file(log, AT_FDCWD, local->log_path, &log->status.st_size))
        return true;
    log_unlock(log);
    return false;
}

static int append_and_unlock(struct local_log *local, struct text lines, bool is_new)
{
    int error = log_append(&local->log, lines, local->cap_bytes);

    log_unlock(&local->log);
    return !error && local->sync ? log_sync(&local->log, is_new) : error;
}

static int open_and_append(struct local_log *local, struct text lines, int64_t deadline_ms)
{
    struct log *log = &local->log;
    int error = root_create(&local->root);

    if (!error)
        error = log_acquire(log, LOG_CREATE, deadline_ms - clock_now_ms());
    if (!error) {
        log_keep_open(log);
        error = append_and_unlock(local, lines, log->status.st_size == 0);
    }
    if (!error)
        error = log_flush(log);
    root_close(&local->root);
    if (log->fd <= STDERR_FILENO) /* or what the process prints would go into the log */
        log_close(log);
    return error;
}

int local_log_append(struct local_log *local, struct text lines, int64_t deadline_ms)
{
    if (lock_again(local))
        return append_and_unlock(local, lines, false);
    log_close(&local->log);
    return open_and_append(local, lines, deadline_ms);
}

void local_log_close(struct local_log *local)
{
    if (is_still_open(&local->log))
        log_close(&local->log);
}
