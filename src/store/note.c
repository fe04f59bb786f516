#include "store/note.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"

/* Room for what a later release may add. */
enum { NOTE_MAX_BYTES = 128 };

static int open_note(const struct log *log, int flags)
{
    return root_open(log->root, log_place_path(&log->place, ROOT_NOTE_NAME).text, flags);
}

int note_write(const struct log *log, const struct visitor_days *days)
{
    char storage[VISITOR_DAYS_MAX_BYTES + 1];
    struct buffer text = BUFFER_OVER(storage);
    int fd = open_note(log, O_WRONLY | O_CREAT | O_TRUNC);

    if (fd < 0)
        return errno;
    visitor_days_write(days, &text);
    buffer_add_byte(&text, '\n');
    int error = root_adopt(log->root, fd);
    if (!error)
        error = file_write_all(fd, buffer_text(&text));
    return close(fd) == 0 || error ? error : errno;
}

int note_sync(const struct log *log)
{
    return log_sync_companion(log, ROOT_NOTE_NAME);
}

int note_read(const struct log *log, struct visitor_days *days)
{
    char text[NOTE_MAX_BYTES];
    int fd = open_note(log, O_RDONLY);

    *days = (struct visitor_days){0};
    if (fd < 0)
        return errno == ENOENT ? 0 : errno;
    ssize_t length = read(fd, text, sizeof text);
    int error = length < 0 ? errno : 0;
    close(fd);
    if (!error)
        *days = visitor_days_parse(text_trim(text_without_bom(text_between(text, text + length))));
    return error;
}
