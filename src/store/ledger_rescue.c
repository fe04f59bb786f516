#include "store/ledger_rescue.h"

#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>
#include <zlib.h>

#include "base/buffer.h"
#include "store/log.h"

/* A trailer is this, and then the ledger through zlib and base64. It has no other NUL. */
#define MARK "\0usagelog-ledger-zlib "
#define BASE64 sodium_base64_VARIANT_ORIGINAL

enum {
    TRAILER_MAX_BYTES = 64 * 1024, /* the largest block of common filesystems */
    TEXT_MAX_BYTES = 4 * 1024 * 1024,
};

static bool write_trailer(struct buffer *trailer, struct text ledger)
{
    unsigned char packed[TRAILER_MAX_BYTES / 4 * 3 - sizeof MARK];
    uLongf length = sizeof packed;

    if (ledger.length > TEXT_MAX_BYTES || compress2(packed, &length, (const Bytef *)ledger.data,
                                                    ledger.length, Z_BEST_COMPRESSION) != Z_OK)
        return false;
    buffer_add(trailer, TEXT(MARK));
    char *encoded = trailer->data + trailer->length;
    sodium_bin2base64(encoded, trailer->capacity - trailer->length, packed, length, BASE64);
    trailer->length += strlen(encoded);
    return true;
}

static int become_ledger(const struct log *host, struct text trailer)
{
    int root = host->root->fd;
    int error = file_write_all(host->fd, trailer);

    if (!error && fsync(host->fd) != 0)
        error = errno;
    if (error)
        return ftruncate(host->fd, host->status.st_size) == 0 ? error : errno;
    if (renameat(root, host->path.text, root, ROOT_LEDGER_NAME) != 0)
        return errno;
    return file_sync_directory(root);
}

int ledger_rescue_save(const struct root *root, const struct log_list *hosts, struct text ledger)
{
    char storage[TRAILER_MAX_BYTES];
    struct buffer trailer = BUFFER_OVER(storage);
    int error = ENOSPC;

    if (!write_trailer(&trailer, ledger))
        return error;
    for (size_t i = 0; file_is_out_of_room(error) && i < hosts->length; i++) {
        struct log host;
        log_init(&host, root, hosts->places[i]);
        /* A second name is the archive's, or a backup's. */
        if (log_open(&host, LOG_WRITE) == LOG_OK && host.status.st_nlink == 1)
            error = become_ledger(&host, buffer_text(&trailer));
        log_close(&host);
    }
    return error;
}

/* Returns where in the file the trailer starts, or -1. `encoded` then points into `tail`. */
static off_t find_trailer(int fd, char tail[TRAILER_MAX_BYTES], struct text *encoded)
{
    off_t size = lseek(fd, 0, SEEK_END);
    off_t start = MAX(size - TRAILER_MAX_BYTES, 0);
    ssize_t length = size < 0 ? -1 : pread(fd, tail, TRAILER_MAX_BYTES, start);
    const char *mark = length > 0 ? memrchr(tail, '\0', (size_t)length) : NULL;

    if (!mark)
        return -1;
    *encoded = text_between(mark, tail + length);
    return text_skip(encoded, TEXT(MARK)) ? start + (mark - tail) : -1;
}

bool ledger_rescue_load(int fd, struct file_content *ledger)
{
    char tail[TRAILER_MAX_BYTES];
    unsigned char packed[TRAILER_MAX_BYTES];
    struct text encoded;
    size_t packed_length;
    uLongf length = TEXT_MAX_BYTES;

    if (find_trailer(fd, tail, &encoded) < 0 ||
        sodium_base642bin(packed, sizeof packed, encoded.data, encoded.length, NULL, &packed_length,
                          NULL, BASE64) != 0)
        return false;
    char *text = calloc(TEXT_MAX_BYTES + 1, 1);
    if (text && uncompress((Bytef *)text, &length, packed, packed_length) == Z_OK) {
        *ledger = (struct file_content){text, length};
        return true;
    }
    free(text);
    return false;
}

void ledger_rescue_erase_lines(int fd)
{
    char block[TRAILER_MAX_BYTES];
    struct text encoded;
    off_t end = find_trailer(fd, block, &encoded);

    if (end <= 0 || fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, end) == 0)
        return;
    memset(block, 0, sizeof block);
    for (off_t at = 0; at < end; at += (off_t)sizeof block)
        if (pwrite(fd, block, (size_t)MIN(end - at, (off_t)sizeof block), at) < 0)
            return;
}
