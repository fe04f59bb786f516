#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

void buffer_add_number(struct buffer *buffer, uint64_t number)
{
    char digits[sizeof "18446744073709551615"];
    char *end = digits + sizeof digits;
    char *start = end;

    do {
        *--start = (char)('0' + number % 10);
        number /= 10;
    } while (number > 0);
    buffer_add(buffer, text_between(start, end));
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    size_t room = buffer->capacity - buffer->length;
    va_list arguments;

    va_start(arguments, format);
    int length = vsnprintf(buffer->data + buffer->length, room, format, arguments);
    va_end(arguments);
    if (length < 0 || (size_t)length >= room)
        buffer->overflowed = true;
    else
        buffer->length += (size_t)length;
}
