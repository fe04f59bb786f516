#include "base/utf8.h"

size_t utf8_decode(struct text text, uint32_t *character)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text.data;

    if (text.length == 0 || (bytes[0] & 0xc0) == 0x80 || bytes[0] >= 0xf8)
        return 0;
    size_t length = bytes[0] < 0x80 ? 1 : bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    if (length > text.length)
        return 0;
    uint32_t value = length == 1 ? bytes[0] : bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (bytes[i] & 0x3fU);
    }
    if (value < smallest[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
        return 0;
    *character = value;
    return length;
}

size_t utf8_space_length(struct text text)
{
    static const uint32_t ranges[][2] = {
        {0x09, 0x0d},     {0x1c, 0x20},     {0x85, 0x85},     {0xa0, 0xa0},     {0x1680, 0x1680},
        {0x2000, 0x200a}, {0x2028, 0x2029}, {0x202f, 0x202f}, {0x205f, 0x205f}, {0x3000, 0x3000},
    };
    uint32_t character = 0;
    size_t length = utf8_decode(text, &character);

    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        if (character >= ranges[i][0] && character <= ranges[i][1])
            return length;
    return 0;
}

struct text utf8_trim(struct text text)
{
    size_t kept = 0;

    for (size_t space; (space = utf8_space_length(text)) > 0;)
        text = text_after(text, space);
    for (size_t at = 0; at < text.length;) {
        size_t space = utf8_space_length(text_after(text, at));
        at += space > 0 ? space : 1;
        if (space == 0)
            kept = at;
    }
    return (struct text){text.data, kept};
}

void utf8_mend(char *text)
{
    for (size_t length; *text; text += length) {
        uint32_t character;
        length = utf8_decode(text_from(text), &character);
        if (length == 0) {
            *text = '?';
            length = 1;
        }
    }
}
