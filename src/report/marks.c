#include "report/marks.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>

#include "base/date.h"
#include "base/diag.h"
#include "base/file.h"

#define EXPECTED "expected a date and a label, such as: 2026-03-02 Release 1.4"

struct reader {
    struct text rest; /* the lines after the current one */
    char line_end;
    size_t header_lines;
    bool is_past_header;
    bool is_in_code; /* between two of Markdown's fences */
};

static const char *date_of(const json_t *mark)
{
    return json_string_value(json_object_get(mark, "date"));
}

static bool has_control_character(struct text text)
{
    for (size_t i = 0; i < text.length; i++) {
        if ((unsigned char)text.data[i] < ' ' && text.data[i] != '\t')
            return true;
    }
    return false;
}

/* Where to insert a mark so that dates are in order, and one day's marks keep the file's order. */
static size_t place_for(const json_t *marks, const char *date)
{
    size_t place = json_array_size(marks);

    while (place > 0 && strcmp(date_of(json_array_get(marks, place - 1)), date) > 0)
        place--;
    return place;
}

static bool add_mark(json_t *marks, struct text line, enum mark_syntax syntax,
                     struct problem *problem)
{
    char storage[MARK_MAX_LABEL_BYTES];
    struct buffer label = BUFFER_OVER(storage);
    int day = mark_line_read(line, syntax, &label);

    if (label.overflowed)
        return FAIL(problem, "the label is longer than %d bytes", MARK_MAX_LABEL_BYTES);
    if (day == DATE_NONE || label.length == 0)
        return FAIL(problem, EXPECTED);
    json_t *string =
        has_control_character(buffer_text(&label)) ? NULL : json_stringn(label.data, label.length);
    if (!string)
        return FAIL(problem, "the label is not plain text in UTF-8");
    struct date_text date = date_format(day);
    json_t *mark = json_pack("{ss so}", "date", date.text, "label", string);

    return json_array_insert_new(marks, place_for(marks, date.text), mark) == 0 ||
           FAIL(problem, "out of memory");
}

static bool has_digit(struct text text)
{
    for (size_t i = 0; i < text.length; i++)
        if (isdigit((unsigned char)text.data[i]))
            return true;
    return false;
}

/*
 * Every line must be a mark, except for comments, empty rows and a header. The first line is a
 * header if it has no date. A spreadsheet may put a title above its header, so the header goes on
 * over lines that have no digit. One with a digit may be a mark whose date is written another way.
 */
static bool is_plain_mark(struct reader *reader, struct text line)
{
    if (line.length == 0 || line.data[0] == '#' || text_is_made_of(line, ",;\t \""))
        return false;
    if (reader->header_lines == 0 ? mark_line_resembles_date(line) : has_digit(line))
        reader->is_past_header = true;
    reader->header_lines += !reader->is_past_header;
    return reader->is_past_header;
}

static bool is_underlined(const struct reader *reader)
{
    struct text rest = reader->rest;
    struct text next = text_trim(text_take(&rest, reader->line_end));

    return text_is_made_of(next, "=") || text_is_made_of(next, "-");
}

/* A mark is a heading with a date, or a line that starts with one. Takes off a heading's #s. */
static bool is_markdown_mark(struct reader *reader, struct text *line)
{
    bool is_heading = line->length > 0 && line->data[0] == '#';

    if (text_skip(line, TEXT("```")) || text_skip(line, TEXT("~~~"))) {
        reader->is_in_code = !reader->is_in_code;
        return false;
    }
    while (text_skip(line, TEXT("#")))
        continue;
    struct text bare = *line;
    while (bare.length > 0 && bare.data[bare.length - 1] == '#')
        bare.length--;
    if (is_heading && bare.length > 0 && bare.data[bare.length - 1] == ' ')
        *line = bare;
    if (reader->is_in_code)
        return false;
    return is_heading || is_underlined(reader) ? mark_line_resembles_date(*line)
                                               : date_at_start(*line) != DATE_NONE;
}

static bool add_marks(json_t *marks, struct text text, enum mark_syntax syntax,
                      struct problem *problem)
{
    struct reader reader = {
        .rest = text_without_bom(text),
        .line_end = memchr(text.data, '\n', text.length) ? '\n' : '\r',
    };

    if (memchr(text.data, '\0', text.length))
        return FAIL(problem, "the file is not plain text in UTF-8");
    for (size_t number = 1; reader.rest.length > 0; number++) {
        struct text line = text_trim(text_take(&reader.rest, reader.line_end));
        bool is_mark = syntax == MARK_MARKDOWN ? is_markdown_mark(&reader, &line)
                                               : is_plain_mark(&reader, line);

        if (is_mark && !add_mark(marks, line, syntax, problem)) {
            problem_locate(problem, "line %zu", number);
            return false;
        }
    }
    return true;
}

json_t *marks_parse(struct text text, enum mark_syntax syntax, struct problem *problem)
{
    json_t *marks = json_array();

    if (marks ? add_marks(marks, text, syntax, problem) : FAIL(problem, "out of memory"))
        return marks;
    json_decref(marks);
    return NULL;
}

json_t *marks_read(const char *path, struct problem *problem)
{
    bool is_markdown = text_ends_with_any_case(text_from(path), TEXT(".md"));
    struct file_content file;
    json_t *marks = NULL;
    int error = file_read(AT_FDCWD, path, 0, MARKS_MAX_BYTES, &file);

    if (error == EFBIG) {
        problem_set(problem, "the file is larger than %d KiB", MARKS_MAX_BYTES / 1024);
    } else if (error != 0) {
        problem_set(problem, "%s", strerror(error));
    } else {
        marks = marks_parse(file_content_text(&file), is_markdown ? MARK_MARKDOWN : MARK_PLAIN,
                            problem);
        file_content_free(&file);
    }
    if (!marks) {
        problem_locate(problem, "--marks %s", path);
        problem->status = error == 0 || error == EFBIG ? EX_DATAERR : EX_NOINPUT;
    } else if (json_array_size(marks) == 0) {
        diag_warning("--marks %s has no mark; %s", path,
                     is_markdown ? "no heading holds a date such as 2026-03-02" : EXPECTED);
    }
    return marks;
}

void marks_warn_outside(const json_t *marks, int first, int last)
{
    const json_t *latest = NULL;
    size_t count = 0;

    for (size_t i = 0; i < json_array_size(marks); i++) {
        int day = date_parse(text_from(date_of(json_array_get(marks, i))));

        if (day < first || day > last) {
            latest = json_array_get(marks, i);
            count++;
        }
    }
    const char *label = json_string_value(json_object_get(latest, "label"));
    if (count == 1)
        diag_warning("the mark %s %s is outside all the periods", date_of(latest), label);
    else if (count > 1)
        diag_warning("%zu marks are outside all the periods; the latest is %s %s", count,
                     date_of(latest), label);
}
