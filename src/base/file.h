/* Whole files. A function that returns an int gives 0 or an errno value. */
#pragma once

#include <sys/stat.h>

#include "base/text.h"

/* A file's bytes, followed by a NUL that `length` leaves out. */
struct file_content {
    char *data;
    size_t length;
};

/*
 * Reads `path`, relative to `directory` (or AT_FDCWD), with `flags` such as O_NOFOLLOW added.
 * EFBIG if it is longer than `limit`. A FIFO that nobody has open reads as empty.
 */
MUST_CHECK int file_read(int directory, const char *path, int flags, size_t limit,
                         struct file_content *content);

/* Wipes the content first, as it may hold a secret. */
void file_content_free(struct file_content *content);

static inline struct text file_content_text(const struct file_content *content)
{
    return content->data ? (struct text){content->data, content->length} : TEXT("");
}

MUST_CHECK int file_write_all(int fd, struct text text);

/*
 * Replaces `path` atomically and durably with a file of exactly `mode`. Run as root, it keeps the
 * owner of the file that it replaces. On failure the old file stays and nothing is left behind.
 */
MUST_CHECK int file_replace(int directory, const char *path, struct text text, mode_t mode);

/* The first and last steps of file_replace, for a caller that writes the temporary file itself. */
MUST_CHECK int file_keep_owner(int fd, int directory, const char *path);
MUST_CHECK int file_publish(int fd, int directory, const char *draft, const char *path,
                            mode_t mode);

/* Makes `path` and its missing parents. */
MUST_CHECK int file_make_directories(const char *path, mode_t mode);

/* Appends to `to` the bytes of `from` between two offsets. EIO if it ends before them. */
MUST_CHECK int file_copy_range(int from, off_t start, off_t end, int to);

/* Gives `fd` the mode and owner of `model`. Only root can give a file to another user. */
MUST_CHECK int file_copy_access(int fd, const struct stat *model);

/* Syncs a directory. It is no error if the filesystem cannot do that. */
MUST_CHECK int file_sync_directory(int fd);

/* Whether `name` in `directory` is, at this moment, the file that `fd` has open. */
bool file_has_name(int fd, int directory, const char *name);

/* Whether an errno value means a full volume, or a full quota on it. */
bool file_is_out_of_room(int error);
