#include "base/text.h"

static int lower_case(char byte)
{
    return byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte;
}

static bool is_space(char byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

int text_compare(struct text a, struct text b)
{
    int order = memcmp(a.data, b.data, a.length < b.length ? a.length : b.length);

    return order ? order : (a.length > b.length) - (a.length < b.length);
}

bool text_equals_any_case(struct text a, struct text b)
{
    if (a.length != b.length)
        return false;
    for (size_t i = 0; i < a.length; i++)
        if (lower_case(a.data[i]) != lower_case(b.data[i]))
            return false;
    return true;
}

bool text_ends_with_any_case(struct text text, struct text suffix)
{
    return text.length >= suffix.length &&
           text_equals_any_case(text_after(text, text.length - suffix.length), suffix);
}

bool text_skip_any_case(struct text *text, struct text prefix)
{
    if (text->length < prefix.length ||
        !text_equals_any_case((struct text){text->data, prefix.length}, prefix))
        return false;
    *text = text_after(*text, prefix.length);
    return true;
}

bool text_is_made_of(struct text text, const char *allowed)
{
    for (size_t i = 0; i < text.length; i++)
        if (text.data[i] == '\0' || !strchr(allowed, text.data[i]))
            return false;
    return text.length > 0;
}

struct text text_without_bom(struct text text)
{
    text_skip(&text, TEXT("\xef\xbb\xbf"));
    return text;
}

struct text text_trim(struct text text)
{
    while (text.length > 0 && is_space(text.data[0]))
        text = text_after(text, 1);
    while (text.length > 0 && is_space(text.data[text.length - 1]))
        text.length--;
    return text;
}

struct text text_take(struct text *rest, char separator)
{
    const char *found = rest->length > 0 ? memchr(rest->data, separator, rest->length) : NULL;
    struct text head = found ? text_between(rest->data, found) : *rest;

    *rest = text_after(*rest, found ? head.length + 1 : head.length);
    return head;
}

struct text text_take_digits(struct text *rest)
{
    const char *start = rest->data;

    while (rest->length > 0 && rest->data[0] >= '0' && rest->data[0] <= '9')
        *rest = text_after(*rest, 1);
    return text_between(start, rest->data);
}

bool text_to_number(struct text text, uint64_t *number)
{
    uint64_t value = 0;

    for (size_t i = 0; i < text.length; i++) {
        unsigned digit = (unsigned)(text.data[i] - '0');
        if (digit > 9 || __builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, digit, &value))
            return false;
    }
    *number = value;
    return text.length > 0;
}

bool text_copy(struct text text, char *string, size_t size)
{
    if (text.length >= size || memchr(text.data, '\0', text.length))
        return false;
    memcpy(string, text.data, text.length);
    string[text.length] = '\0';
    return true;
}
