#include "store/ledger_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "store/data_loss.h"
#include "store/ledger_lock.h"
#include "store/ledger_rescue.h"

enum {
    GROWTH_BYTES = 128 * 1024, /* all of the shipped vocabulary, and two months of busy days */
    HOLD_TIMEOUT_MS = 2000,    /* for a reading to end; a start must not wait long */
};

/* Closes `fd`. */
static bool read_from(int fd, struct ledger *ledger, unsigned parts, struct problem *problem)
{
    struct file_content rescued = {0};
    bool is_rescued = ledger_rescue_load(fd, &rescued);
    FILE *stream = is_rescued ? fmemopen(rescued.data, rescued.length, "r") : fdopen(fd, "r");
    bool read = stream ? ledger_read(ledger, stream, parts, problem)
                       : FAIL(problem, "cannot read the ledger: %s", strerror(errno));

    if (is_rescued || !stream)
        close(fd);
    if (stream)
        fclose(stream);
    file_content_free(&rescued);
    return read;
}

static bool load(const struct root *root, struct ledger *ledger, unsigned parts,
                 struct problem *problem)
{
    struct stat status;

    if (fstatat(root->fd, ROOT_LEDGER_NAME, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        !S_ISREG(status.st_mode))
        return FAIL_AS(problem, EX_DATAERR,
                       "the ledger is not a regular file; restore it from a backup");
    int fd = root_open(root, ROOT_LEDGER_NAME, O_RDONLY);
    if (fd >= 0)
        return read_from(fd, ledger, parts, problem);
    return errno == ENOENT ||
           FAIL_AS(problem, EX_DATAERR, "cannot read the ledger: %s", strerror(errno));
}

bool ledger_file_load(const struct root *root, struct ledger *ledger, unsigned parts,
                      struct problem *problem)
{
    *ledger = (struct ledger){.kind = LEDGER_OF_ROOT};
    bool loaded = load(root, ledger, parts, problem);
    if (ledger->site == 0)
        ledger->site = root_fingerprint(root);
    return loaded;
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
    int fd = root_open_own(root, root->fd, ROOT_SPARE_NAME, O_WRONLY);
    if (fd < 0)
        return errno;
    int error = fill_spare(root, fd, text);
    close(fd);
    if (!error && renameat(root->fd, ROOT_SPARE_NAME, root->fd, ROOT_LEDGER_NAME) != 0)
        return errno;
    return error ? error : file_sync_directory(root->fd);
}

int ledger_file_save(const struct root *root, const struct ledger *ledger)
{
    struct text text = ledger_format(ledger);
    int error = !text.data                       ? ENOMEM
                : text.length > LEDGER_MAX_BYTES ? EFBIG
                                                 : save_text(root, text);

    free((char *)text.data);
    return error;
}

/*
 * A ledger in the rescued form still holds the lines of a log. This frees their blocks, which may
 * be the only room on the disk. It returns the size of the ledger's text.
 */
static off_t trim_ledger(const struct root *root)
{
    struct file_content text;
    struct stat status;
    int fd = root_open(root, ROOT_LEDGER_NAME, O_RDWR);

    if (fd < 0)
        return 0;
    off_t size = fstat(fd, &status) == 0 ? status.st_size : 0;
    if (ledger_rescue_load(fd, &text)) {
        ledger_rescue_erase_lines(fd);
        size = (off_t)text.length;
        file_content_free(&text);
    }
    close(fd);
    return size;
}

void ledger_file_reserve(const struct root *root)
{
    data_loss_remember_ledger(root);
    off_t least = trim_ledger(root);
    int fd = root_open_own(root, root->fd, ROOT_SPARE_NAME, O_RDWR);

    if (fd < 0)
        return;
    for (off_t growth = GROWTH_BYTES; growth > 0; growth /= 2)
        if (!file_is_out_of_room(posix_fallocate(fd, 0, least + growth)))
            break;
    close(fd);
}

bool ledger_file_has_spare(const struct root *root)
{
    struct stat spare;

    return fstatat(root->fd, ROOT_SPARE_NAME, &spare, 0) == 0 && spare.st_size > 0;
}

void ledger_file_hold_room(const struct root *root)
{
    struct ledger_lock lock;
    struct problem problem;

    if (ledger_file_has_spare(root) ||
        !ledger_lock_acquire(&lock, root, LEDGER_LOCK_EXCLUSIVE, HOLD_TIMEOUT_MS, &problem))
        return;
    ledger_file_reserve(root);
    ledger_lock_release(&lock);
}

void ledger_file_release(const struct root *root)
{
    unlinkat(root->fd, ROOT_SPARE_NAME, 0);
}
