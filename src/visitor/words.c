#include "visitor/words.h"

#include <inttypes.h>

#include "base/date.h"
#include "base/utf8.h"

void words_put_text(FILE *out, struct text text)
{
    while (text.length > 0) {
        uint32_t character = 0;
        size_t length = utf8_decode(text, &character);
        if (length == 0 || (character < ' ' && utf8_space_length(text) == 0))
            fputs("&#xfffd;", out);
        else if (length == 1 && strchr("<>&\"'", (int)character))
            fprintf(out, "&#%" PRIu32 ";", character);
        else
            fwrite(text.data, 1, length, out);
        text = text_after(text, length ? length : 1);
    }
}

void words_put_name(FILE *out, struct text name)
{
    words_put_text(out, text_take(&name, '_'));
    while (name.length > 0) {
        fputc(' ', out);
        words_put_text(out, text_take(&name, '_'));
    }
}

void words_put_number(FILE *out, uint64_t number)
{
    char digits[sizeof "18446744073709551615"];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, number);

    for (int i = 0; i < length; i++)
        fprintf(out, "%s%c", i > 0 && (length - i) % 3 == 0 ? "," : "", digits[i]);
}

void words_put_amount(FILE *out, uint64_t number, const char *one, const char *many)
{
    words_put_number(out, number);
    fprintf(out, " %s", number == 1 ? one : many);
}

void words_put_duration(FILE *out, uint64_t seconds, bool rounds_up)
{
    static const struct {
        uint64_t seconds;
        const char *one, *many;
    } units[] = {
        {DATE_DAY_SECONDS, "day", "days"}, {3600, "hour", "hours"}, {60, "minute", "minutes"}};
    size_t i = 0;

    while (i + 1 < COUNT_OF(units) && seconds < units[i].seconds)
        i++;
    words_put_amount(out,
                     seconds / units[i].seconds + (rounds_up && seconds % units[i].seconds > 0),
                     units[i].one, units[i].many);
}

void words_put_age(FILE *out, time_t time, time_t now)
{
    if (now - time < 60) {
        fputs("just now", out);
        return;
    }
    words_put_duration(out, (uint64_t)(now - time), false);
    fputs(" ago", out);
}

void words_put_date(FILE *out, int day)
{
    char words[sizeof "25 September 2026"];
    time_t time = (time_t)day * DATE_DAY_SECONDS;
    struct tm utc;

    if (gmtime_r(&time, &utc) && strftime(words, sizeof words, "%e %B %Y", &utc))
        words_put_text(out, text_trim(text_from(words)));
}
