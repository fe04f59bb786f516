#include "cli/parse_option.h"

#include <sys/param.h>

#include "base/date.h"
#include "base/diag.h"
#include "base/units.h"

static bool refuse(const char *option, const char *expected)
{
    diag_error("%s: expected %s", option, expected);
    return false;
}

static bool parse_or_refuse(const char *option, const char *argument, const struct unit *units,
                            const char *expected, uint64_t *value)
{
    return !argument || units_parse(text_from(argument), units, value) || refuse(option, expected);
}

static const struct unit no_units[] = {{"", 1}, {0}};

bool parse_option_count(const char *option, const char *argument, uint64_t *value)
{
    return parse_or_refuse(option, argument, no_units, "a whole number, 0 or more", value);
}

bool parse_option_positive(const char *option, const char *argument, uint64_t *value)
{
    return !argument || (units_parse(text_from(argument), no_units, value) && *value > 0) ||
           refuse(option, "a whole number, 1 or more");
}

bool parse_option_date(const char *option, const char *argument, int *value)
{
    static const struct unit days[] = {{"d", 1}, {"w", DATE_WEEK_DAYS}, {0}};
    int today = date_of_time(time(NULL));
    uint64_t ago;

    if (!argument)
        return true;
    *value = date_parse(text_trim(text_from(argument)));
    if (*value == DATE_NONE && units_parse(text_from(argument), days, &ago))
        *value = MAX(today - (int)MIN(ago, DATE_LAST), DATE_FIRST);
    return *value != DATE_NONE ||
           refuse(option, "a real date from 2000 to 2099, written like 2026-03-02, or days or "
                          "weeks ago, such as 7d or 4w");
}

bool parse_option_choice(const char *option, const char *argument, const char *choices,
                         size_t *value)
{
    struct text rest = text_from(choices);

    for (size_t index = 0; argument && rest.length > 0; index++) {
        if (text_equals_any_case(text_take(&rest, '|'), text_trim(text_from(argument)))) {
            *value = index;
            return true;
        }
    }
    return !argument || refuse(option, choices);
}

bool parse_option_seconds(const char *option, const char *argument, uint64_t *value)
{
    return parse_or_refuse(option, argument, units_of_time,
                           "a whole number and a unit, such as 90s, 30m, 12h, 7d or 2w", value);
}

bool parse_option_bytes(const char *option, const char *argument, uint64_t *value)
{
    static const struct unit units[] = {
        {"", 1},          {"K", 1 << 10}, {"KiB", 1 << 10}, {"M", 1 << 20},
        {"MiB", 1 << 20}, {"G", 1 << 30}, {"GiB", 1 << 30}, {0}};

    return parse_or_refuse(option, argument, units, "a number of bytes, such as 65536, 64K or 5M",
                           value);
}
