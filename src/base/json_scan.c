#include "base/json_scan.h"

#include <stdlib.h>

#include "base/buffer.h"
#include "base/utf8.h"

static const char escapes[] = "\"\\/bfnrt";
static const char escaped[] = "\"\\/\b\f\n\r\t";

static char peek(struct text text)
{
    return text.length > 0 ? text.data[0] : (char)'\0';
}

static bool skip_byte(struct text *rest, char byte)
{
    bool found = peek(*rest) == byte;

    *rest = text_after(*rest, found);
    return found;
}

static void skip_spaces(struct text *rest)
{
    while (peek(*rest) <= ' ' && (skip_byte(rest, ' ') || skip_byte(rest, '\n') ||
                                  skip_byte(rest, '\r') || skip_byte(rest, '\t')))
        continue;
}

static bool skip_digits(struct text *rest)
{
    size_t before = rest->length;

    while (peek(*rest) >= '0' && peek(*rest) <= '9')
        *rest = text_after(*rest, 1);
    return rest->length < before;
}

static bool check_number(struct text *rest)
{
    skip_byte(rest, '-');
    if (text_skip(rest, TEXT("Infinity")))
        return true;
    if (!skip_byte(rest, '0') && !skip_digits(rest))
        return false;
    if (skip_byte(rest, '.') && !skip_digits(rest))
        return false;
    if (!skip_byte(rest, 'e') && !skip_byte(rest, 'E'))
        return true;
    if (!skip_byte(rest, '+'))
        skip_byte(rest, '-');
    return skip_digits(rest);
}

/* The length of the escape or the character past ASCII that starts `text`, or 0. */
static size_t special_length(struct text text)
{
    uint32_t character;

    if ((unsigned char)peek(text) >= 0x80)
        return utf8_decode(text, &character);
    if (text.length < 2 || text.data[0] != '\\')
        return 0;
    if (text_is_made_of((struct text){text.data + 1, 1}, escapes))
        return 2;
    bool is_code = text.length >= 6 && text.data[1] == 'u' &&
                   text_is_made_of((struct text){text.data + 2, 4}, "0123456789abcdefABCDEF");
    return is_code ? 6 : 0;
}

static bool check_string(struct text *rest)
{
    if (peek(*rest) != '"')
        return false;
    for (size_t at = 1, step = 1; at < rest->length && step > 0; at += step) {
        unsigned char byte = (unsigned char)rest->data[at];
        if (byte == '"') {
            *rest = text_after(*rest, at + 1);
            return true;
        }
        bool plain = byte >= ' ' && byte < 0x80 && byte != '\\';
        step = plain ? 1 : special_length(text_after(*rest, at));
    }
    return false;
}

static bool check_scalar(struct text *rest)
{
    if (peek(*rest) == '"')
        return check_string(rest);
    return text_skip(rest, TEXT("true")) || text_skip(rest, TEXT("false")) ||
           text_skip(rest, TEXT("null")) || text_skip(rest, TEXT("NaN")) || check_number(rest);
}

static bool check_key(struct text *rest)
{
    if (!check_string(rest))
        return false;
    skip_spaces(rest);
    bool has_colon = skip_byte(rest, ':');
    skip_spaces(rest);
    return has_colon;
}

/* Each turn takes one scalar or opener, then the closers and the comma that follow it. */
static bool check_value(struct text *rest)
{
    char closers[JSON_SCAN_MAX_DEPTH];

    for (size_t depth = 0;; skip_spaces(rest)) {
        if (depth > 0 && closers[depth - 1] == '}' && !check_key(rest))
            return false;
        char first = peek(*rest);
        if (skip_byte(rest, '{') || skip_byte(rest, '[')) {
            if (depth == JSON_SCAN_MAX_DEPTH)
                return false;
            closers[depth++] = first == '{' ? '}' : ']';
            skip_spaces(rest);
            if (peek(*rest) != closers[depth - 1])
                continue;
        } else if (!check_scalar(rest)) {
            return false;
        }
        for (skip_spaces(rest); depth > 0 && skip_byte(rest, closers[depth - 1]); depth--)
            skip_spaces(rest);
        if (depth == 0 || !skip_byte(rest, ','))
            return depth == 0;
    }
}

bool json_scan_document(struct text source, struct text *value)
{
    struct text rest = source;

    skip_spaces(&rest);
    *value = text_trim(rest);
    return check_value(&rest) && rest.length == 0;
}

/* From here on the text is known to be well formed, so no read can pass its end. */

static const char *past_string(const char *at)
{
    for (at++; *at != '"'; at++)
        at += *at == '\\';
    return at + 1;
}

static const char *past_container(const char *at)
{
    size_t depth = 0;

    do {
        if (*at == '"') {
            at = past_string(at);
            continue;
        }
        depth += *at == '{' || *at == '[';
        depth -= *at == '}' || *at == ']';
        at++;
    } while (depth > 0);
    return at;
}

/* Takes a value and the `separator` after it. */
static struct text take_value(struct text *rest, char separator)
{
    const char *start = rest->data;

    if (*start == '"')
        *rest = text_after(*rest, (size_t)(past_string(start) - start));
    else if (*start == '{' || *start == '[')
        *rest = text_after(*rest, (size_t)(past_container(start) - start));
    else
        check_scalar(rest);
    struct text value = text_between(start, rest->data);
    skip_spaces(rest);
    skip_byte(rest, separator);
    skip_spaces(rest);
    return value;
}

bool json_scan_enter(struct text value, char opener, struct text *rest)
{
    if (peek(value) != opener)
        return false;
    *rest = (struct text){value.data + 1, value.length - 2};
    skip_spaces(rest);
    return true;
}

bool json_scan_element(struct text *rest, struct text *value)
{
    if (rest->length == 0)
        return false;
    *value = take_value(rest, ',');
    return true;
}

bool json_scan_member(struct text *rest, struct text *key, struct text *value)
{
    if (rest->length == 0)
        return false;
    *key = take_value(rest, ':');
    *value = take_value(rest, ',');
    return true;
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
    if (peek(value) != '"')
        return TEXT("");
    struct text rest = {value.data + 1, value.length - 2};
    if (!memchr(rest.data, '\\', rest.length))
        return rest;

    struct buffer string = {.data = scratch, .capacity = JSON_SCAN_STRING_BYTES};
    while (rest.length > 0)
        buffer_add_byte(&string, take_character(&rest));
    return string.overflowed ? TEXT("") : buffer_text(&string);
}

struct text json_scan_find(struct text members, struct text name)
{
    char scratch[JSON_SCAN_STRING_BYTES];
    struct text found = {0};

    for (struct text key, value; json_scan_member(&members, &key, &value);)
        if (text_equals(json_scan_string(key, scratch), name))
            found = value;
    return found;
}
