#include "store/creation_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#define LOCK_NAME ".creation.lock"

/* Twenty digits and a line end, so that each token covers the last. */
enum { TOKEN_BYTES = 21 };

/* The file holds the token XOR the root's revision. A new or damaged one reads as 0. */
static bool read_token(struct creation_lock *lock)
{
    char digits[TOKEN_BYTES];
    ssize_t length = pread(lock->fd, digits, sizeof digits - 1, 0);

    if (length >= 0 && !text_to_number((struct text){digits, (size_t)length}, &lock->token))
        lock->token = 0;
    lock->token ^= root_current_revision(lock->root);
    return length >= 0;
}

enum log_result creation_lock_try(struct creation_lock *lock, const struct root *root)
{
    *lock = (struct creation_lock){.root = root,
                                   .fd = root_open_own(root, root->fd, LOCK_NAME, O_RDWR)};
    if (lock->fd >= 0 && flock(lock->fd, LOCK_EX | LOCK_NB) == 0 && read_token(lock))
        return LOG_OK;
    lock->error = errno;
    creation_lock_release(lock);
    return lock->error == EWOULDBLOCK ? LOG_BUSY : LOG_FAILED;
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

int creation_lock_set_token(const struct creation_lock *lock, uint64_t token)
{
    char digits[TOKEN_BYTES + 1];

    snprintf(digits, sizeof digits, "%020" PRIu64 "\n", token ^ root_current_revision(lock->root));
    ssize_t written = pwrite(lock->fd, digits, TOKEN_BYTES, 0);
    if (written < 0)
        return errno;
    return written == TOKEN_BYTES ? 0 : ENOSPC;
}

void creation_lock_release(struct creation_lock *lock)
{
    if (lock->fd >= 0)
        close(lock->fd);
    lock->fd = -1;
}
