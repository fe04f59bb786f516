#include "cli/previous_output.h"

#include <jansson.h>

#include "report/digest.h"
#include "report/page.h"

static bool is_positive(struct text text)
{
    uint64_t number;

    return text_to_number(text_trim(text), &number) && number > 0;
}

static bool has_line(struct text text, bool (*matches)(struct text line))
{
    while (text.length > 0)
        if (matches(text_trim(text_take(&text, '\n'))))
            return true;
    return false;
}

/* A row starts with its count or its first day. */
static bool is_table_figure(struct text line)
{
    return (line.length > 0 && line.data[0] >= '1' && line.data[0] <= '9') ||
           text_skip(&line, TEXT("undated ")) ||
           (text_skip(&line, TEXT("Visitors in all:")) && is_positive(line));
}

static bool table_has_figures(struct text text)
{
    return has_line(text, is_table_figure);
}

static bool csv_has_figures(struct text text)
{
    text_take(&text, '\n');
    return text_trim(text).length > 0;
}

static bool json_has_figures(struct text text)
{
    json_t *document = json_loadb(text.data, text.length, JSON_DECODE_INT_AS_REAL, NULL);
    bool found = json_array_size(json_object_get(document, "totals")) > 0 ||
                 json_number_value(json_object_get(document, "visitors")) > 0;

    json_decref(document);
    return found;
}

/* No label's value has a space in it. */
static bool is_counter_above_zero(struct text line)
{
    struct text series = text_take(&line, ' ');

    return text_ends_with_any_case(text_take(&series, '{'), TEXT("_total")) && is_positive(line);
}

static bool prometheus_has_figures(struct text text)
{
    return has_line(text, is_counter_above_zero);
}

static bool counts_logs(struct text line)
{
    return text_skip(&line, TEXT("logs ")) && is_positive(line);
}

static bool snapshot_has_figures(struct text text)
{
    return has_line(text, counts_logs);
}

static bool report_has_figures(struct text text)
{
    struct text data = page_find_data(text);
    json_t *document = json_loadb(data.data, data.length, JSON_DECODE_INT_AS_REAL, NULL);
    const json_t *coverage = json_object_get(document, "coverage");
    bool found =
        json_number_value(json_object_get(coverage, "live_logs")) > 0 ||
        json_number_value(json_object_get(coverage, "reclaimed_logs")) > 0 ||
        json_number_value(json_object_get(json_object_get(document, "history"), "visitors")) > 0;

    json_decref(document);
    return found;
}

static const struct {
    const char *name;
    bool (*has_figures)(struct text text);
} formats[] = {
    {"table", table_has_figures},       {"csv", csv_has_figures},
    {"json", json_has_figures},         {"prometheus", prometheus_has_figures},
    {"snapshot", snapshot_has_figures}, {"report", report_has_figures},
    {"digest", digest_has_figures},
};

bool previous_output_has_figures(const struct output *output, const char *format)
{
    struct file_content previous;
    bool found = false;

    if (output_read_previous(output, &previous) != 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (strcmp(format, formats[i].name) == 0)
            found = formats[i].has_figures(file_content_text(&previous));
    file_content_free(&previous);
    return found;
}
