/*
 * Builds text in storage that the caller owns. What does not fit is left out whole and sets
 * `overflowed`, so one check at the end covers a run of appends.
 */
#pragma once

#include "base/text.h"

struct buffer {
    char *data;
    size_t capacity;
    size_t length;
    bool overflowed;
};

#define BUFFER_OVER(array) ((struct buffer){.data = (array), .capacity = sizeof(array)})

static inline struct text buffer_text(const struct buffer *buffer)
{
    return (struct text){buffer->data, buffer->length};
}

static inline void buffer_add(struct buffer *buffer, struct text text)
{
    if (text.length > buffer->capacity - buffer->length) {
        buffer->overflowed = true;
    } else if (text.length > 0) {
        memcpy(buffer->data + buffer->length, text.data, text.length);
        buffer->length += text.length;
    }
}

static inline void buffer_add_byte(struct buffer *buffer, char byte)
{
    buffer_add(buffer, (struct text){&byte, 1});
}

void buffer_add_number(struct buffer *buffer, uint64_t number);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
