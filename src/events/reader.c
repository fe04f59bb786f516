#include "events/reader.h"

#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

#include "events/line.h"

/*
 * Only this much is kept of a longer line. It is still too long to be valid without a BOM and a CR,
 * so the line is still counted as malformed.
 */
enum { KEPT_BYTES = 2 * LINE_MAX_BYTES };

void reader_start(struct reader *reader, int fd, off_t size)
{
    reader->fd = fd;
    reader->error = 0;
    reader->size = size;
    reader->read_to = reader->line_start = reader->line_end = 0;
    reader->unread = (struct text){reader->buffer, 0};
}

static size_t read_more(struct reader *reader, char *place, size_t room)
{
    size_t wanted = (size_t)MIN((off_t)room, reader->size - reader->read_to);
    ssize_t count =
        wanted > 0 ? TEMP_FAILURE_RETRY(pread(reader->fd, place, wanted, reader->read_to)) : 0;

    if (count < 0) {
        reader->error = errno;
        return 0;
    }
    reader->read_to += count;
    return (size_t)count;
}

const char *reader_refill(struct reader *reader)
{
    for (;;) {
        size_t kept = MIN(reader->unread.length, (size_t)KEPT_BYTES);
        memmove(reader->buffer, reader->unread.data, kept);
        size_t count = read_more(reader, reader->buffer + kept, sizeof reader->buffer - kept);
        reader->unread = (struct text){reader->buffer, kept + count};
        const char *end = memchr(reader->buffer + kept, '\n', count);
        if (end || count == 0)
            return end;
    }
}

uint64_t reader_count_unfinished(struct reader *reader)
{
    uint64_t lines = 0;
    bool in_line = false;

    reader->read_to = reader->line_end;
    for (size_t count; (count = read_more(reader, reader->buffer, sizeof reader->buffer)) > 0;) {
        for (size_t i = 0; i < count; i++) {
            lines += !in_line && reader->buffer[i] != '\r';
            in_line = reader->buffer[i] != '\r';
        }
    }
    return lines;
}
