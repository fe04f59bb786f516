#include "store/ledger_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "store/ledger_lock.h"
#include "store/ledger_rescue.h"

#define SPARE_NAME ".ledger.spare"

enum {
    MAX_BYTES = 64 * 1024 * 1024,
    GROWTH_BYTES = 128 * 1024, /* ten times a ledger with all of the shipped vocabulary */
    HOLD_PATIENCE_MS = 2000,   /* for a reading to end; a start must not wait long */
};

static int read_text(const struct root *root, struct file_content *text)
{
    int fd = root_open(root, ROOT_LEDGER_NAME, O_RDONLY);
    if (fd < 0)
        return errno;
    bool rescued = ledger_rescue_load(fd, text);
    close(fd);
    return rescued ? 0 : file_read(root->fd, ROOT_LEDGER_NAME, O_NOFOLLOW, MAX_BYTES, text);
}

bool ledger_file_load(const struct root *root, struct ledger *ledger, struct problem *problem)
{
    struct file_content text = {0};
    struct stat status;

    *ledger = (struct ledger){0};
    if (fstatat(root->fd, ROOT_LEDGER_NAME, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        !S_ISREG(status.st_mode))
        return FAIL(problem, "the ledger is not a regular file; restore it from a backup");
    int error = read_text(root, &text);
    if (error)
        return error == ENOENT || FAIL(problem, "cannot read the ledger: %s", strerror(error));
    bool parsed = ledger_parse(ledger, file_content_text(&text), problem);
    file_content_free(&text);
    return parsed;
}

/* Writes over the spare's own blocks, so that nobody else can take them in between. */
static int fill_spare(const struct root *root, int fd, struct text text)
{
    struct stat old;
    int error = file_write_all(fd, text);

    if (!error && ftruncate(fd, (off_t)text.length) != 0)
        return errno;
    if (!error && fstatat(root->fd, ROOT_LEDGER_NAME, &old, AT_SYMLINK_NOFOLLOW) == 0)
        error = file_copy_access(fd, &old);
    return error || fsync(fd) == 0 ? error : errno;
}

static int save_text(const struct root *root, struct text text)
{
    int fd = root_open_own(root, root->fd, SPARE_NAME, O_WRONLY);
    if (fd < 0)
        return errno;
    int error = fill_spare(root, fd, text);
    close(fd);
    if (!error && renameat(root->fd, SPARE_NAME, root->fd, ROOT_LEDGER_NAME) != 0)
        return errno;
    return error ? error : file_sync_directory(root->fd);
}

int ledger_file_save(const struct root *root, struct ledger *ledger, const struct log_list *folded)
{
    struct text text = ledger_format(ledger);
    int error = !text.data ? ENOMEM : text.length > MAX_BYTES ? EFBIG : save_text(root, text);

    if (file_is_out_of_room(error))
        error = ledger_rescue_save(root, folded, text);
    free((char *)text.data);
    return error;
}

void ledger_file_normalise(const struct root *root)
{
    struct file_content text = {0};
    int fd = root_open(root, ROOT_LEDGER_NAME, O_RDWR);

    if (fd < 0)
        return;
    if (ledger_rescue_load(fd, &text)) {
        ledger_rescue_erase_lines(fd);
        save_text(root, file_content_text(&text));
    }
    file_content_free(&text);
    close(fd);
}

void ledger_file_reserve(const struct root *root)
{
    struct stat ledger;
    int fd = root_open_own(root, root->fd, SPARE_NAME, O_RDWR);

    if (fd < 0)
        return;
    off_t least = fstatat(root->fd, ROOT_LEDGER_NAME, &ledger, 0) == 0 ? ledger.st_size : 0;
    for (off_t growth = GROWTH_BYTES; growth > 0; growth /= 2)
        if (!file_is_out_of_room(posix_fallocate(fd, 0, least + growth)))
            break;
    close(fd);
}

void ledger_file_hold_room(const struct root *root)
{
    struct stat spare;
    struct ledger_lock lock;
    struct problem problem;

    if ((fstatat(root->fd, SPARE_NAME, &spare, 0) == 0 && spare.st_size > 0) ||
        ledger_lock_acquire(&lock, root, LEDGER_LOCK_EXCLUSIVE, HOLD_PATIENCE_MS, &problem) != 0)
        return;
    ledger_file_reserve(root);
    ledger_lock_release(&lock);
}

void ledger_file_release(const struct root *root)
{
    unlinkat(root->fd, SPARE_NAME, 0);
}
