#include "store/ledger_rescue.h"

#include <fcntl.h>
#include <sodium.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>
#include <zlib.h>

/* A trailer is this, and then the ledger through zlib and base64. It has no other NUL. */
#define MARK "\0usagelog-ledger-zlib "
#define BASE64 sodium_base64_VARIANT_ORIGINAL

enum {
    TRAILER_MAX_BYTES = 64 * 1024, /* the largest block of common filesystems */
    TEXT_MAX_BYTES = 4 * 1024 * 1024,
};

/* Returns where in the file the trailer starts, or -1. `encoded` then points into `tail`. */
static off_t find_trailer(int fd, char tail[TRAILER_MAX_BYTES], struct text *encoded)
{
    struct stat status;
    off_t size = fstat(fd, &status) == 0 ? status.st_size : -1;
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
