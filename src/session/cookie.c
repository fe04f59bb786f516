#include "session/cookie.h"

#include <sodium.h>

/* A quoted value may hold ';', but only if nothing else stands between it and the next cookie. */
static bool take_quoted(struct text *rest, struct text *value)
{
    struct text ahead = text_trim(*rest);
    size_t end = 1;

    if (ahead.length == 0 || ahead.data[0] != '"')
        return false;
    while (end < ahead.length && ahead.data[end] != '"')
        end += ahead.data[end] == '\\' ? 2 : 1;
    if (end >= ahead.length)
        return false;
    struct text after = text_after(ahead, end + 1);
    if (text_trim(text_take(&after, ';')).length > 0)
        return false;
    *value = (struct text){ahead.data + 1, end - 1};
    *rest = after;
    return true;
}

bool cookie_take(struct text *header, struct text *name, struct text *value)
{
    if (header->length == 0)
        return false;
    struct text after = *header;
    struct text pair = text_take(&after, ';');

    *name = text_trim(text_take(&pair, '='));
    *header = text_between(pair.data, header->data + header->length);
    if (!take_quoted(header, value)) {
        *value = text_trim(pair);
        *header = after;
    }
    return true;
}

/*
 * Accepts a cookie signed up to a day in the future, so that it survives the correction of a clock
 * that was set to the wrong time zone.
 */
bool cookie_is_current(uint64_t signed_at, time_t now)
{
    return signed_at <= (uint64_t)now + COOKIE_CLOCK_STEP_SECONDS &&
           signed_at + COOKIE_LIFETIME_SECONDS >= (uint64_t)now;
}

struct text cookie_take_last_part(struct text *value)
{
    const char *dot = memrchr(value->data, '.', value->length);

    if (!dot)
        return TEXT("");
    struct text part = text_between(dot + 1, value->data + value->length);
    *value = text_between(value->data, dot);
    return part;
}

bool cookie_signatures_match(struct text a, struct text b)
{
    return a.length == b.length && sodium_memcmp(a.data, b.data, a.length) == 0;
}
