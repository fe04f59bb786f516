/* A string of any length, written through a stream. */
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/macros.h"

/* It must not move while it is open. */
struct string_stream {
    FILE *stream;
    char *string;
    size_t length;
};

/* False if memory has run out. It is to be closed either way. */
MUST_CHECK static inline bool string_stream_open(struct string_stream *writer)
{
    *writer = (struct string_stream){0};
    writer->stream = open_memstream(&writer->string, &writer->length);
    return writer->stream != NULL;
}

/* Returns the string, for the caller to free, or NULL if memory ran out at any point. */
MUST_CHECK static inline char *string_stream_close(struct string_stream *writer)
{
    if (!writer->stream)
        return NULL;
    bool is_whole = !ferror(writer->stream);
    if (fclose(writer->stream) == 0 && is_whole)
        return writer->string;
    free(writer->string);
    return NULL;
}
