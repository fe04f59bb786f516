/* A view of bytes that someone else owns. It need not end in a NUL and may hold one. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/macros.h"

struct text {
    const char *data;
    size_t length;
};

#define TEXT(literal) ((struct text){"" literal, sizeof(literal) - 1})

/* The two arguments of a "%.*s". */
#define TEXT_ARGS(text) (int)(text).length, (text).data

/* NULL gives the empty text. */
static inline struct text text_from(const char *string)
{
    return string ? (struct text){string, strlen(string)} : TEXT("");
}

static inline struct text text_between(const char *start, const char *end)
{
    return (struct text){start, (size_t)(end - start)};
}

/* All but the first `count` bytes, which must exist. */
static inline struct text text_after(struct text text, size_t count)
{
    return (struct text){text.data + count, text.length - count};
}

static inline bool text_equals(struct text a, struct text b)
{
    return a.length == b.length && (a.length == 0 || memcmp(a.data, b.data, a.length) == 0);
}

/* FNV-1a. It is quick, and no defence against texts that are chosen to collide. */
static inline uint64_t text_hash(struct text text)
{
    uint64_t state = 0xcbf29ce484222325;

    for (size_t i = 0; i < text.length; i++)
        state = (state ^ (unsigned char)text.data[i]) * 0x100000001b3;
    return state ^ state >> 32;
}

/* As strcmp. */
int text_compare(struct text a, struct text b);

/* These fold ASCII letters only, whatever the locale. */
bool text_equals_any_case(struct text a, struct text b);
bool text_ends_with_any_case(struct text text, struct text suffix);
bool text_skip_any_case(struct text *text, struct text prefix);

/* Sets of bytes, which can be joined: TEXT_LETTERS "_". */
#define TEXT_DIGITS "0123456789"
#define TEXT_LOWER_CASE "abcdefghijklmnopqrstuvwxyz"
#define TEXT_LETTERS TEXT_LOWER_CASE "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define TEXT_ALPHANUMERIC TEXT_LETTERS TEXT_DIGITS
#define TEXT_HTTP_TOKEN TEXT_ALPHANUMERIC "!#$%&'*+-.^_`|~"

/* True if `text` is not empty and every byte of it is in `allowed`. */
bool text_is_made_of(struct text text, const char *allowed);

/* Removes `prefix` and returns true if `text` starts with it. */
static inline bool text_skip(struct text *text, struct text prefix)
{
    if (text->length < prefix.length ||
        !text_equals((struct text){text->data, prefix.length}, prefix))
        return false;
    *text = text_after(*text, prefix.length);
    return true;
}

/* Removes a UTF-8 byte order mark, if there is one. */
struct text text_without_bom(struct text text);

/* Removes ASCII whitespace from both ends. */
struct text text_trim(struct text text);

/* Takes from `rest` all up to the first `separator`, or all of it, and drops the separator. */
struct text text_take(struct text *rest, char separator);

/* Takes from `rest` the decimal digits that it starts with, if any. */
struct text text_take_digits(struct text *rest);

/* Decimal digits alone. False if there are none or the number passes 64 bits. */
MUST_CHECK bool text_to_number(struct text text, uint64_t *number);

/* Copies with a NUL. False, and nothing copied, if it does not fit or holds a NUL itself. */
MUST_CHECK bool text_copy(struct text text, char *string, size_t size);
