#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

enum { GROWTH_BYTES = 16 * 1024 * 1024 };

static int read_to_end(int fd, size_t limit, struct file_content *content)
{
    struct stat status;

    /* Room for a file to grow while it is read. Pages that it does not reach cost nothing. */
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && (size_t)status.st_size < limit)
        limit = MIN(limit, (size_t)status.st_size + GROWTH_BYTES);
    content->data = malloc(limit + 1);
    if (!content->data)
        return ENOMEM;
    while (content->length <= limit) {
        ssize_t count = read(fd, content->data + content->length, limit + 1 - content->length);
        if (count == 0) {
            content->data[content->length] = '\0';
            return 0;
        }
        if (count > 0)
            content->length += (size_t)count;
        else if (errno != EINTR)
            return errno;
    }
    return EFBIG;
}

int file_read(int directory, const char *path, int flags, size_t limit,
              struct file_content *content)
{
    *content = (struct file_content){0};
    int fd = openat(directory, path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK | flags);
    if (fd < 0)
        return errno;
    int error = fcntl(fd, F_SETFL, 0) == 0 ? read_to_end(fd, limit, content) : errno;
    close(fd);
    if (error)
        file_content_free(content);
    return error;
}

void file_content_free(struct file_content *content)
{
    if (content->data)
        sodium_memzero(content->data, content->length);
    free(content->data);
    *content = (struct file_content){0};
}

int file_write_all(int fd, struct text text)
{
    while (text.length > 0) {
        ssize_t count = write(fd, text.data, text.length);
        if (count >= 0)
            text = text_after(text, (size_t)count);
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

int file_keep_owner(int fd, int directory, const char *path)
{
    struct stat old;

    if (geteuid() != 0 || fstatat(directory, path, &old, AT_SYMLINK_NOFOLLOW) != 0)
        return 0;
    return fchown(fd, old.st_uid, old.st_gid) == 0 ? 0 : errno;
}

/* Best effort: the rename has happened, and some filesystems cannot sync a directory. */
static void sync_parent(int directory, const char *path)
{
    char copy[PATH_MAX];
    int fd = text_copy(text_from(path), copy, sizeof copy)
                 ? openat(directory, dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC)
                 : -1;

    if (fd >= 0) {
        fsync(fd);
        close(fd);
    }
}

int file_publish(int fd, int directory, const char *draft, const char *path, mode_t mode)
{
    if (fchmod(fd, mode) != 0 || fsync(fd) != 0 || renameat(directory, draft, directory, path) != 0)
        return errno;
    sync_parent(directory, path);
    return 0;
}

int file_replace(int directory, const char *path, struct text text, mode_t mode)
{
    char temporary[PATH_MAX];

    if (snprintf(temporary, sizeof temporary, "%s.%08x.tmp", path, randombytes_random()) >=
        (int)sizeof temporary)
        return ENAMETOOLONG;
    int fd = openat(directory, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return errno;
    int error = file_keep_owner(fd, directory, path);
    if (!error)
        error = file_write_all(fd, text);
    if (!error)
        error = file_publish(fd, directory, temporary, path, mode);
    close(fd);
    if (error)
        unlinkat(directory, temporary, 0);
    return error;
}

int file_make_directories(const char *path, mode_t mode)
{
    char partial[PATH_MAX];

    for (size_t end = 1; end <= strlen(path); end++) {
        if (path[end] != '/' && path[end] != '\0')
            continue;
        if (!text_copy((struct text){path, end}, partial, sizeof partial))
            return ENAMETOOLONG;
        if (mkdir(partial, mode) != 0 && errno != EEXIST)
            return errno;
    }
    return 0;
}

int file_copy_range(int from, off_t start, off_t end, int to)
{
    char block[32 * 1024];
    int error = 0;

    while (!error && start < end) {
        size_t wanted = end - start < (off_t)sizeof block ? (size_t)(end - start) : sizeof block;
        ssize_t count = TEMP_FAILURE_RETRY(pread(from, block, wanted, start));
        if (count <= 0)
            return count < 0 ? errno : EIO;
        error = file_write_all(to, (struct text){block, (size_t)count});
        start += count;
    }
    return error;
}

int file_copy_access(int fd, const struct stat *model)
{
    struct stat own;

    if (fstat(fd, &own) != 0)
        return errno;
    /* A group that we are not in is no reason to fail: the owner can still use the file. */
    if ((own.st_uid != model->st_uid || own.st_gid != model->st_gid) &&
        fchown(fd, model->st_uid, model->st_gid) != 0 && own.st_uid != model->st_uid)
        return errno;
    return own.st_mode == model->st_mode || fchmod(fd, model->st_mode & 0777) == 0 ? 0 : errno;
}

int file_sync_directory(int fd)
{
    return fsync(fd) == 0 || errno == EINVAL ? 0 : errno;
}

bool file_has_name(int fd, int directory, const char *name)
{
    struct stat opened;
    struct stat named;

    return fstat(fd, &opened) == 0 && fstatat(directory, name, &named, AT_SYMLINK_NOFOLLOW) == 0 &&
           opened.st_ino == named.st_ino && opened.st_dev == named.st_dev;
}

bool file_is_out_of_room(int error)
{
    return error == ENOSPC || error == EDQUOT;
}
