#include "store/archive.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "store/taken.h"

/* As realpath, for a path whose last parts need not exist yet. */
static bool resolve(const char *path, char resolved[PATH_MAX])
{
    char so_far[PATH_MAX];

    if (!realpath(path[0] == '/' ? "/" : ".", resolved))
        return false;
    for (struct text rest = text_from(path); rest.length > 0;) {
        struct text name = text_take(&rest, '/');
        if (name.length == 0 || text_equals(name, TEXT(".")))
            continue;
        if (snprintf(so_far, sizeof so_far, "%s/%.*s", resolved, TEXT_ARGS(name)) >= PATH_MAX)
            return false;
        if (realpath(so_far, resolved))
            continue;
        snprintf(resolved, PATH_MAX, "%s",
                 text_equals(name, TEXT("..")) ? dirname(dirname(so_far)) : so_far);
    }
    return true;
}

static bool is_within(const char *path, const struct root *root)
{
    char inner[PATH_MAX];
    char outer[PATH_MAX];

    if (!resolve(path, inner) || !resolve(root->path, outer))
        return false;
    struct text rest = text_from(inner);
    return text_skip(&rest, text_from(outer)) && (rest.length == 0 || rest.data[0] == '/');
}

int archive_open(const char *path, const struct root *root, struct problem *problem)
{
    if (is_within(path, root)) {
        problem_set(problem, "the archive must be outside the root, which keeps no reclaimed line");
        return -1;
    }
    int error = access(path, F_OK) != 0 ? file_make_directories(path, 0700) : 0;
    int fd = error || access(path, W_OK) != 0 ? -1 : open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        problem_set(problem, "cannot use %s as the archive: %s", path,
                    strerror(error ? error : errno));
    return fd;
}

static int fill_copy(int fd, const struct log *log)
{
    int error = file_copy_range(log->fd, 0, log->status.st_size, fd);

    return error || (fchmod(fd, 0600) == 0 && fsync(fd) == 0) ? error : errno;
}

static int copy_log(int archive, const char *name, const struct log *log)
{
    char partial[NAME_MAX];

    snprintf(partial, sizeof partial, ".%s.part", taken_name_of(&log->place).random);
    unlinkat(archive, partial, 0);
    int fd = openat(archive, partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return errno;
    int error = fill_copy(fd, log);
    close(fd);
    if (!error && renameat(archive, partial, archive, name) != 0)
        error = errno;
    if (error)
        unlinkat(archive, partial, 0);
    return error;
}

/*
 * If the archive is on the same volume as the root, a hard link stores the log without using any
 * room.
 */
static bool link_log(int archive, const char *name, const struct log *log)
{
    if ((log->status.st_mode & 0777) != 0600)
        return false;
    if (linkat(log->root->fd, log->path.text, archive, name, 0) != 0 && errno != EEXIST)
        return false;
    return file_has_name(log->fd, archive, name) && fsync(log->fd) == 0;
}

int archive_add(int archive, const struct root *root, const struct log_place *taken)
{
    char name[NAME_MAX];
    struct log log;

    snprintf(name, sizeof name, "%s.log", taken_name_of(taken).random);
    log_init(&log, root, *taken);
    int error = log_open(&log, LOG_READ);
    if (error)
        return error == LOG_MISSING ? ENOENT : error;
    error = link_log(archive, name, &log) ? 0 : copy_log(archive, name, &log);
    log_close(&log);
    return error ? error : file_sync_directory(archive);
}
