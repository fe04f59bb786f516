/*
 * The result is written to a draft beside the file, and renamed into place. The draft is also the
 * lock: whoever made it holds a flock on it, so one with no holder was left by a run that died.
 */
#include "cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sysexits.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/diag.h"
#include "base/file.h"
#include "store/own_files.h"

enum { TURN_TIMEOUT_MS = 60 * 1000, POLL_MS = 10 };

static bool lock_while_named(int fd, const char *path)
{
    /* Where a filesystem has no locks, runs go on without taking turns. */
    bool is_held = flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;

    return !is_held && file_has_name(fd, AT_FDCWD, path);
}

/*
 * Returns 0 or an errno value. A draft that belongs to another user cannot be opened, so it is
 * left, and the caller goes on waiting.
 */
static int remove_if_abandoned(const char *path)
{
    int fd = open(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    int error = fd < 0 && errno != ENOENT && errno != EACCES ? errno : 0;

    if (fd >= 0 && lock_while_named(fd, path) && unlink(path) != 0)
        error = errno;
    if (fd >= 0)
        close(fd);
    return error;
}

/* Returns the locked draft, or -1 and errno: EWOULDBLOCK if another run keeps its turn. */
static int make_draft(const char *path)
{
    for (int64_t deadline_ms = clock_now_ms() + TURN_TIMEOUT_MS;; clock_sleep_ms(POLL_MS)) {
        int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        if (fd >= 0 && lock_while_named(fd, path))
            return fd;
        int error = fd >= 0 ? close(fd) : errno == EEXIST ? remove_if_abandoned(path) : errno;
        if (error || clock_now_ms() >= deadline_ms) {
            errno = error ? error : EWOULDBLOCK;
            return -1;
        }
    }
}

static int open_draft(struct output *output)
{
    if (snprintf(output->draft_path, sizeof output->draft_path, "%s.usagelog-draft",
                 output->path) >= (int)sizeof output->draft_path)
        return ENAMETOOLONG;
    int fd = make_draft(output->draft_path);
    if (fd < 0)
        return errno;
    /* At once, so that a draft that root leaves behind does not shut the file's owner out. */
    int error = file_keep_owner(fd, AT_FDCWD, output->path);
    output->stream = error ? NULL : fdopen(fd, "w");
    if (output->stream)
        return 0;
    error = error ? error : errno;
    unlink(output->draft_path);
    close(fd);
    return error;
}

int output_check(const char *path, const char *root)
{
    struct stat existing;

    if (path && stat(path, &existing) == 0 && !S_ISREG(existing.st_mode))
        diag_error("cannot replace %s: it is not a regular file", path);
    else if (path && own_files_include(path, root))
        diag_error("cannot write %s: the root keeps a file of its own under that name; choose "
                   "another name",
                   path);
    else
        return EX_OK;
    return EX_CANTCREAT;
}

int output_open(struct output *output, const char *path, const char *root)
{
    int status = output_check(path, root);

    *output = (struct output){.stream = stdout, .path = path, .mode = 0644};
    if (status != EX_OK)
        return status;
    int error = path ? open_draft(output) : 0;
    if (error == EWOULDBLOCK) {
        diag_error("another run is still writing %s; if none is, remove %s", path,
                   output->draft_path);
        return EX_TEMPFAIL;
    }
    if (error)
        diag_error("cannot write %s: %s", path, strerror(error));
    return error ? EX_CANTCREAT : EX_OK;
}

int output_read_previous(const struct output *output, struct file_content *content)
{
    *content = (struct file_content){0};
    if (!output->draft_path[0])
        return ENOENT;
    return file_read(AT_FDCWD, output->path, 0, OUTPUT_MAX_BYTES, content);
}

int output_commit(struct output *output)
{
    if (!output->path)
        return EX_OK; /* main checks standard output, once for every command */

    int error = fflush(output->stream) != 0 ? errno : ferror(output->stream) ? EIO : 0;
    if (!error)
        error = file_publish(fileno(output->stream), AT_FDCWD, output->draft_path, output->path,
                             output->mode);
    if (!error) {
        fclose(output->stream);
        return EX_OK;
    }
    diag_error("cannot write %s: %s", output->path, strerror(error));
    output_discard(output);
    return EX_CANTCREAT;
}

void output_discard(struct output *output)
{
    if (!output->path)
        return;
    unlink(output->draft_path);
    fclose(output->stream);
}

int output_close(struct output *output, int status)
{
    if (status == EX_OK)
        return output_commit(output);
    output_discard(output);
    return status;
}
