#include "base/json_scan.h"

#include <stdlib.h>

#include "base/buffer.h"
#include "base/utf8.h"

static const char escapes[] = "\"\\/bfnrt";
static const char escaped[] = "\"\\/\b\f\n\r\t";

static bool fail(struct json_scan *scan)
{
    scan->failed = true;
    scan->at = scan->end;
    return false;
}

static int peek(const struct json_scan *scan)
{
    return scan->at < scan->end ? (unsigned char)*scan->at : -1;
}

static bool skip_byte(struct json_scan *scan, int byte)
{
    if (peek(scan) != byte)
        return false;
    scan->at++;
    return true;
}

static inline void skip_spaces(struct json_scan *scan)
{
    while (peek(scan) <= ' ' && (skip_byte(scan, ' ') || skip_byte(scan, '\n') ||
                                 skip_byte(scan, '\r') || skip_byte(scan, '\t')))
        continue;
}

static inline bool skip_mark(struct json_scan *scan, int mark)
{
    bool found = skip_byte(scan, mark);

    skip_spaces(scan);
    return found;
}

static bool skip_word(struct json_scan *scan, struct text word)
{
    struct text rest = text_between(scan->at, scan->end);
    bool found = text_skip(&rest, word);

    scan->at = rest.data;
    return found;
}

static bool skip_digits(struct json_scan *scan)
{
    const char *start = scan->at;

    while (peek(scan) >= '0' && peek(scan) <= '9')
        scan->at++;
    return scan->at > start;
}

static bool skip_number(struct json_scan *scan)
{
    skip_byte(scan, '-');
    if (skip_word(scan, TEXT("Infinity")))
        return true;
    if (!skip_byte(scan, '0') && !skip_digits(scan))
        return false;
    if (skip_byte(scan, '.') && !skip_digits(scan))
        return false;
    if (!skip_byte(scan, 'e') && !skip_byte(scan, 'E'))
        return true;
    if (!skip_byte(scan, '+'))
        skip_byte(scan, '-');
    return skip_digits(scan);
}

/* The length of the escape or the character past ASCII that starts `text`, or 0. */
static size_t special_length(struct text text)
{
    uint32_t character;

    if ((unsigned char)text.data[0] >= 0x80)
        return utf8_decode(text, &character);
    if (text.length < 2 || text.data[0] != '\\')
        return 0;
    if (text_is_made_of((struct text){text.data + 1, 1}, escapes))
        return 2;
    bool is_code = text.length >= 6 && text.data[1] == 'u' &&
                   text_is_made_of((struct text){text.data + 2, 4}, "0123456789abcdefABCDEF");
    return is_code ? 6 : 0;
}

static bool skip_string(struct json_scan *scan)
{
    if (peek(scan) != '"')
        return false;
    for (const char *at = scan->at + 1, *end = scan->end; at < end;) {
        signed char byte = (signed char)*at;
        if (byte == '"') {
            scan->at = at + 1;
            return true;
        }
        if (byte >= ' ' && byte != '\\') {
            at++;
            continue;
        }
        size_t length = special_length(text_between(at, end));
        if (length == 0)
            break;
        at += length;
    }
    return false;
}

static bool skip_scalar(struct json_scan *scan)
{
    if (peek(scan) == '"')
        return skip_string(scan);
    return skip_word(scan, TEXT("true")) || skip_word(scan, TEXT("false")) ||
           skip_word(scan, TEXT("null")) || skip_word(scan, TEXT("NaN")) || skip_number(scan);
}

/*
 * Moves to the next item, and returns false at the closing bracket. It leaves the whitespace after
 * that bracket, so that json_scan_take returns none of it.
 */
static bool next(struct json_scan *scan, int closer, struct text *key)
{
    bool is_first = scan->is_first;

    scan->is_first = false;
    if (skip_byte(scan, closer))
        return false;
    if (!is_first && !skip_mark(scan, ','))
        return fail(scan);
    if (closer != '}')
        return true;
    const char *start = scan->at;
    if (!skip_string(scan))
        return fail(scan);
    *key = text_between(start, scan->at);
    skip_spaces(scan);
    return skip_mark(scan, ':') || fail(scan);
}

struct json_scan json_scan_start(struct text source)
{
    struct json_scan scan = {.at = source.data, .end = source.data + source.length};

    skip_spaces(&scan);
    return scan;
}

bool json_scan_enter(struct json_scan *scan, char opener)
{
    scan->is_first = skip_mark(scan, opener);
    return scan->is_first;
}

bool json_scan_next_member(struct json_scan *scan, struct text *key)
{
    bool found = next(scan, '}', key);

    skip_spaces(scan);
    return found;
}

bool json_scan_next_item(struct json_scan *scan)
{
    bool found = next(scan, ']', NULL);

    skip_spaces(scan);
    return found;
}

/* Each turn of the loop skips one scalar or opening bracket, and any closing ones after it. */
static bool skip_value(struct json_scan *scan)
{
    char closers[JSON_SCAN_MAX_DEPTH];
    size_t depth = 0;
    struct text key;

    do {
        int first = peek(scan);
        if ((first == '{' || first == '[') && depth < JSON_SCAN_MAX_DEPTH &&
            json_scan_enter(scan, (char)first))
            closers[depth++] = first == '{' ? '}' : ']';
        else if (!skip_scalar(scan))
            return fail(scan);
        for (; depth > 0; depth--) {
            skip_spaces(scan);
            if (next(scan, closers[depth - 1], &key))
                break;
        }
    } while (depth > 0);
    return !scan->failed;
}

struct text json_scan_take(struct json_scan *scan)
{
    const char *start = scan->at;
    struct text value = skip_value(scan) ? text_between(start, scan->at) : TEXT("");

    skip_spaces(scan);
    return value;
}

bool json_scan_finish(const struct json_scan *scan)
{
    return !scan->failed && scan->at == scan->end;
}

static char take_character(struct text *rest)
{
    const char *at = rest->data;

    *rest = text_after(*rest, at[0] != '\\' ? 1 : at[1] != 'u' ? 2 : 6);
    if (at[0] != '\\')
        return at[0];
    if (at[1] != 'u')
        return escaped[strchr(escapes, at[1]) - escapes];
    unsigned long code = strtoul((char[]){at[2], at[3], at[4], at[5], '\0'}, NULL, 16);
    return (char)(code < 0x80 ? code : 0xff);
}

struct text json_scan_string(struct text value, char scratch[static JSON_SCAN_STRING_BYTES])
{
    if (value.length == 0 || value.data[0] != '"')
        return TEXT("");
    struct text rest = {value.data + 1, value.length - 2};
    if (!memchr(rest.data, '\\', rest.length))
        return rest;

    struct buffer string = {.data = scratch, .capacity = JSON_SCAN_STRING_BYTES};
    while (rest.length > 0)
        buffer_add_byte(&string, take_character(&rest));
    return string.overflowed ? TEXT("") : buffer_text(&string);
}
