#include "counts/format.h"

#include <inttypes.h>

const struct format *format_find(struct text name)
{
    static const struct format *const formats[] = {&format_table, &format_json, &format_csv,
                                                   &format_prometheus};

    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (text_equals_any_case(name, text_from(formats[i]->name)))
            return formats[i];
    return NULL;
}

/* All that follows the last `label`, or a text without data. */
static struct text after_last(struct text text, struct text label)
{
    for (size_t start = text.length; start-- > 0;) {
        struct text rest = text_after(text, start);
        if (text_skip(&rest, label))
            return rest;
    }
    return (struct text){0};
}

bool format_amend(const struct format *format, FILE *stream, struct text previous,
                  uint64_t scan_errors)
{
    uint64_t old;

    if (!format->scan_errors_label)
        return false;
    struct text rest = after_last(previous, text_from(format->scan_errors_label));
    struct text figure = text_take(&rest, '\n');
    if (!text_to_number(figure, &old))
        return false;
    fprintf(stream, "%.*s%" PRIu64 "\n%.*s", TEXT_ARGS(text_between(previous.data, figure.data)),
            scan_errors, TEXT_ARGS(rest));
    return true;
}
