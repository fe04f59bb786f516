#include "store/creation_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#define LOCK_NAME ".creation.lock"

/* Each of the file's two lines has twenty digits, so that a new number fully overwrites the old. */
enum { LINE_BYTES = 21, FILE_BYTES = 2 * LINE_BYTES };

/* A number that is missing or damaged reads as 0. */
static uint64_t take_number(struct text *rest)
{
    uint64_t number;

    return text_to_number(text_take(rest, '\n'), &number) ? number : 0;
}

/* The first line is the token XOR the root's revision, and the second the serial XOR the first. */
static bool read_numbers(struct creation_lock *lock)
{
    char lines[FILE_BYTES];
    ssize_t length = pread(lock->fd, lines, sizeof lines, 0);
    struct text rest = {lines, length > 0 ? (size_t)length : 0};
    uint64_t first = take_number(&rest);

    lock->token = first ^ root_current_revision(lock->root);
    lock->serial = take_number(&rest) ^ first;
    return length >= 0;
}

int creation_lock_try(struct creation_lock *lock, const struct root *root)
{
    *lock = (struct creation_lock){.root = root,
                                   .fd = root_open_own(root, root->fd, LOCK_NAME, O_RDWR)};
    if (lock->fd >= 0 && flock(lock->fd, LOCK_EX | LOCK_NB) == 0 && read_numbers(lock))
        return 0;
    int error = errno;
    creation_lock_release(lock);
    return error;
}

bool creation_lock_is_taken(const struct root *root)
{
    int fd = root_open(root, LOCK_NAME, O_RDONLY);

    if (fd < 0)
        return false;
    bool taken = flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    close(fd);
    return taken;
}

int creation_lock_check_access(const struct root *root)
{
    int fd = root_open(root, LOCK_NAME, O_RDWR);

    if (fd < 0)
        return errno == ENOENT ? 0 : errno;
    close(fd);
    return 0;
}

uint64_t creation_lock_settled_serial(const struct root *root)
{
    struct creation_lock lock = {.root = root, .fd = root_open(root, LOCK_NAME, O_RDONLY)};

    if (lock.fd < 0)
        return 0;
    bool is_log_in_the_making = flock(lock.fd, LOCK_SH | LOCK_NB) != 0;
    read_numbers(&lock);
    creation_lock_release(&lock);
    return lock.serial - is_log_in_the_making;
}

int creation_lock_announce_log(struct creation_lock *lock, uint64_t token)
{
    lock->serial++;
    return creation_lock_set_token(lock, token);
}

int creation_lock_set_token(const struct creation_lock *lock, uint64_t token)
{
    char lines[FILE_BYTES + 1];
    uint64_t first = token ^ root_current_revision(lock->root);

    snprintf(lines, sizeof lines, "%020" PRIu64 "\n%020" PRIu64 "\n", first, lock->serial ^ first);
    ssize_t written = pwrite(lock->fd, lines, FILE_BYTES, 0);
    if (written < 0)
        return errno;
    return written == FILE_BYTES ? 0 : ENOSPC;
}

void creation_lock_release(struct creation_lock *lock)
{
    if (lock->fd >= 0)
        close(lock->fd);
    lock->fd = -1;
}
