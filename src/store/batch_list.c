#include "store/batch_list.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>
#include <zlib.h>

/* A kill can cut a write only between two pages, and so never within an entry. */
_Static_assert(sizeof(struct batch_entry) == 32, "an entry must divide a page");

/* From the file's byte order to ours, or back. */
static struct batch_entry swap_bytes(struct batch_entry entry)
{
    return (struct batch_entry){htole64(entry.key),    htole64(entry.offset),
                                htole32(entry.length), htole32(entry.checksum),
                                htole32(entry.serial), htole32(entry.day)};
}

static uint32_t checksum_of(const char *lines, size_t length)
{
    return (uint32_t)crc32(0, (const Bytef *)lines, (uInt)length);
}

static int open_file(struct batch_list *list, int flags)
{
    const struct log *log = list->log;

    list->fd =
        root_open(log->root, log_place_path(&log->place, ROOT_BATCHES_NAME).text, O_RDWR | flags);
    return list->fd < 0 ? errno : 0;
}

int batch_list_open(struct batch_list *list, const struct log *log)
{
    list->log = log;
    list->count = 0;
    /* If the log is empty, any list is left over from a log that a script has removed. */
    int error = open_file(list, log->status.st_size == 0 ? O_TRUNC : 0);
    if (error)
        return error == ENOENT ? 0 : error;

    ssize_t length = pread(list->fd, list->entries, sizeof list->entries, 0);
    if (length < 0)
        return errno;
    list->count = (size_t)length / sizeof list->entries[0];
    for (size_t i = 0; i < list->count; i++)
        list->entries[i] = swap_bytes(list->entries[i]);
    return 0;
}

static bool reaches_past_log(const struct batch_list *list, const struct batch_entry *entry)
{
    uint64_t size = (uint64_t)list->log->status.st_size;

    return entry->offset > size || entry->length > size - entry->offset;
}

/* The lines are one byte further on if the append had to close a torn line first. */
static int look_for_lines(const struct batch_list *list, const struct batch_entry *entry,
                          bool *is_written)
{
    size_t length = entry->length;

    *is_written = length == 0;
    if (length == 0 || reaches_past_log(list, entry))
        return 0;
    char *text = malloc(length + 1);
    if (!text)
        return ENOMEM;
    ssize_t found = pread(list->log->fd, text, length + 1, (off_t)entry->offset);
    int error = found < 0 ? errno : 0;
    size_t start = found > 0 && text[0] == '\n';
    *is_written = !error && (size_t)found >= start + length &&
                  checksum_of(text + start, length) == entry->checksum;
    free(text);
    return error;
}

int batch_list_find(const struct batch_list *list, uint64_t key, const struct batch_entry **found)
{
    bool is_written = false;
    int error = 0;

    *found = NULL;
    for (size_t i = 0; i < list->count && !error && !is_written; i++) {
        if (list->entries[i].key == key)
            error = look_for_lines(list, &list->entries[i], &is_written);
        if (is_written)
            *found = &list->entries[i];
    }
    return error;
}

static int store_entry(struct batch_list *list, size_t index, struct batch_entry entry)
{
    struct batch_entry stored = swap_bytes(entry);
    ssize_t written = pwrite(list->fd, &stored, sizeof stored, (off_t)(index * sizeof stored));

    if (written != sizeof stored)
        return written < 0 ? errno : ENOSPC;
    list->entries[index] = entry;
    list->count = MAX(list->count, index + 1);
    return 0;
}

/*
 * Frees the entries whose lines were never appended, so that a later batch with the same lines is
 * not mistaken for one of them.
 */
static int free_unwritten(struct batch_list *list)
{
    int error = 0;

    for (size_t i = 0; i < list->count && !error; i++)
        if (reaches_past_log(list, &list->entries[i]))
            error = store_entry(list, i, (struct batch_entry){0});
    return error;
}

static int make_file(struct batch_list *list)
{
    int error = open_file(list, O_CREAT);

    return error ? error : root_adopt(list->log->root, list->fd);
}

int batch_list_add(struct batch_list *list, uint64_t key, struct text lines, int day)
{
    const struct batch_entry *entries = list->entries;
    uint32_t latest = 0;
    size_t oldest = 0; /* a free entry's serial is 0 */
    int error = list->fd < 0 ? make_file(list) : free_unwritten(list);

    if (error)
        return error;
    for (size_t i = 0; i < list->count; i++) {
        latest = MAX(latest, entries[i].serial);
        if (entries[i].serial < entries[oldest].serial)
            oldest = i;
    }
    bool reuses = list->count == BATCH_LIST_ENTRIES || (list->count > 0 && !entries[oldest].key);
    return store_entry(list, reuses ? oldest : list->count,
                       (struct batch_entry){.key = key,
                                            .offset = (uint64_t)list->log->status.st_size,
                                            .length = (uint32_t)lines.length,
                                            .checksum = checksum_of(lines.data, lines.length),
                                            .serial = latest + 1,
                                            .day = (uint32_t)day});
}

int batch_list_close(struct batch_list *list, int error)
{
    if (list->fd >= 0 && close(list->fd) != 0 && !error)
        error = errno;
    list->fd = -1;
    return error;
}

int batch_list_sync(const struct log *log)
{
    return log_sync_companion(log, ROOT_BATCHES_NAME);
}

static int confirm_or_free(struct batch_list *list, size_t index)
{
    const struct batch_entry *entry = &list->entries[index];
    struct batch_entry confirmed = {.key = entry->key, .serial = entry->serial, .day = entry->day};
    bool is_written;
    int error = look_for_lines(list, entry, &is_written);

    return error ? error
                 : store_entry(list, index, is_written ? confirmed : (struct batch_entry){0});
}

int batch_list_confirm_all(const struct log *log)
{
    struct batch_list list;
    int error = batch_list_open(&list, log);

    for (size_t i = 0; i < list.count && !error; i++)
        if (list.entries[i].length > 0)
            error = confirm_or_free(&list, i);
    error = batch_list_close(&list, error);
    return error ? error : batch_list_sync(log);
}
