#include "base/diag.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

/* Within PIPE_BUF, so that a write to a pipe is atomic. */
enum { LINE_BYTES = 2048 };

PRINTF_LIKE(2, 0) static void write_line(const char *level, const char *format, va_list arguments)
{
    int saved_errno = errno;
    char line[LINE_BYTES];
    size_t length =
        (size_t)snprintf(line, sizeof line, "%.64s: %s", program_invocation_short_name, level);

    vsnprintf(line + length, sizeof line - length, format, arguments);
    for (; line[length] != '\0'; length++)
        if ((unsigned char)line[length] < ' ' || line[length] == '\x7f')
            line[length] = '?';
    line[length++] = '\n';
    while (write(STDERR_FILENO, line, length) < 0 && errno == EINTR)
        continue;
    errno = saved_errno;
}

void diag_info(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    write_line("", format, arguments);
    va_end(arguments);
}

void diag_warning(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    write_line("warning: ", format, arguments);
    va_end(arguments);
}

void diag_error(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    write_line("error: ", format, arguments);
    va_end(arguments);
}
