/* Streams the finished lines of a log in a fixed amount of memory. */
#pragma once

#include <sys/types.h>

#include "base/text.h"

/* Few system calls, and still within a core's own cache. */
enum { READER_BUFFER_BYTES = 128 * 1024 };

struct reader {
    int fd;
    int error;        /* an errno value, once a read has failed */
    off_t size;       /* nothing from here on is read */
    off_t read_to;    /* the offset in the file at which `unread` ends */
    off_t line_start; /* the offset of the last line given */
    off_t line_end;   /* the offset after its '\n'; bytes left after the last are unfinished */
    struct text unread;
    char buffer[READER_BUFFER_BYTES];
};

/* Reads the first `size` bytes of `fd`, and leaves its position alone. */
void reader_start(struct reader *reader, int fd, off_t size);

/* For reader_next: reads on to the next line end. NULL if there is none. */
const char *reader_refill(struct reader *reader);

/*
 * Gives the next line without its '\n', valid until the next call. False at the end or on an error;
 * as with ferror, check `error` after the loop. A line that is too long to be valid may be cut
 * short, but what is given is then still too long to be valid.
 */
static inline bool reader_next(struct reader *reader, struct text *line)
{
    const char *end = memchr(reader->unread.data, '\n', reader->unread.length);

    if (!end)
        end = reader_refill(reader);
    if (!end)
        return false;
    *line = text_between(reader->unread.data, end);
    reader->unread = text_after(reader->unread, line->length + 1);
    reader->line_start = reader->line_end;
    reader->line_end = reader->read_to - (off_t)reader->unread.length;
    return true;
}

/*
 * After the last line: how many more there are that have no line end. That is one at most, unless
 * an editor has ended lines with CR alone.
 */
uint64_t reader_count_unfinished(struct reader *reader);
