#include "report/marks.h"

#include "base/date.h"

static bool is_blank(char character)
{
    return character == ' ' || character == '\t';
}

static bool has_control_character(struct text text)
{
    for (size_t i = 0; i < text.length; i++) {
        if ((unsigned char)text.data[i] < ' ' && !is_blank(text.data[i]))
            return true;
    }
    return false;
}

/* After every mark that is no later, so those of one day stay in the file's order. */
static size_t place_for(const json_t *marks, const char *date)
{
    size_t place = json_array_size(marks);

    for (; place > 0; place--) {
        const json_t *other = json_object_get(json_array_get(marks, place - 1), "date");

        if (strcmp(json_string_value(other), date) <= 0)
            break;
    }
    return place;
}

static bool add_mark(json_t *marks, struct text line, struct problem *problem)
{
    int day = date_at_start(line);

    if (day == DATE_NONE || line.length == DATE_BYTES || !is_blank(line.data[DATE_BYTES]))
        return FAIL(problem, "expected a date and a label, such as: 2026-03-02 Release 1.4");
    struct text label = text_trim(text_after(line, DATE_BYTES));
    if (label.length > MARKS_MAX_LABEL_BYTES)
        return FAIL(problem, "the label is longer than %d bytes", MARKS_MAX_LABEL_BYTES);
    json_t *string = has_control_character(label) ? NULL : json_stringn(label.data, label.length);
    if (!string)
        return FAIL(problem, "the label is not plain text in UTF-8");
    struct date_text date = date_format(day);
    json_t *mark = json_pack("{ss so}", "date", date.text, "label", string);

    return json_array_insert_new(marks, place_for(marks, date.text), mark) == 0 ||
           FAIL(problem, "out of memory");
}

json_t *marks_parse(struct text text, struct problem *problem)
{
    json_t *marks = json_array();
    struct text rest = text_without_bom(text);

    if (!marks)
        problem_set(problem, "out of memory");
    for (size_t number = 1; marks && rest.length > 0; number++) {
        struct text line = text_trim(text_take(&rest, '\n'));

        if (line.length > 0 && line.data[0] != '#' && !add_mark(marks, line, problem)) {
            problem_locate(problem, "line %zu", number);
            json_decref(marks);
            return NULL;
        }
    }
    return marks;
}
