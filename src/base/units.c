#include "base/units.h"

const struct unit units_of_time[] = {{"s", 1},     {"m", 60},        {"h", 3600},
                                     {"d", 86400}, {"w", 7 * 86400}, {0}};

bool units_parse(struct text text, const struct unit *units, uint64_t *value)
{
    uint64_t number;

    text = text_trim(text);
    if (!text_to_number(text_take_digits(&text), &number))
        return false;
    struct text suffix = text_trim(text);
    for (; units->suffix; units++)
        if (text_equals_any_case(suffix, text_from(units->suffix)) ||
            (number == 0 && suffix.length == 0))
            return !__builtin_mul_overflow(number, units->factor, value);
    return false;
}

void units_format(struct buffer *buffer, const struct unit *units, uint64_t value)
{
    const struct unit *largest = units;

    for (; units->suffix; units++)
        if (value % units->factor == 0)
            largest = units;
    buffer_add_number(buffer, value / largest->factor);
    if (value > 0)
        buffer_add(buffer, text_from(largest->suffix));
}
