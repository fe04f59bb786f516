/*
 * The page is Markdown, and this is all that counts in it:
 *
 *     ## Recorded events
 *     ### `event`
 *     - `field`: `value` (a remark), `value`, or `value`. More remarks.
 *
 * A field's item may be wrapped over lines. Nested items, prose and code blocks are passed over.
 */
#include "schema/schema_page.h"

#include <stdio.h>

#include "base/utf8.h"
#include "events/schema.h"

#define SECTION "Recorded events"

enum { SECTION_LEVEL = 2, EVENT_LEVEL = 3, NESTING_COLUMNS = 2, TAB_COLUMNS = 4 };

struct reader {
    struct text rest;
    json_t *events;
    json_t *fields;      /* of the event whose heading came last, or NULL */
    size_t field_indent; /* of that event's outermost items */
    bool in_section;
    bool out_of_memory;
};

static struct text take_line(struct text *rest)
{
    struct text line = {rest->data, 0};

    while (line.length < rest->length && !strchr("\r\n", line.data[line.length]))
        line.length++;
    *rest = text_after(*rest, line.length);
    text_skip(rest, TEXT("\r"));
    text_skip(rest, TEXT("\n"));
    return line;
}

static size_t indent_of(struct text line)
{
    size_t columns = 0;

    for (size_t i = 0; i < line.length && strchr(" \t", line.data[i]); i++)
        columns += line.data[i] == '\t' ? TAB_COLUMNS : 1;
    return columns;
}

static bool is_fence(struct text line)
{
    return text_skip(&line, TEXT("```")) || text_skip(&line, TEXT("~~~"));
}

static bool skip_bullet(struct text *line)
{
    if (line->length < 2 || !strchr("-*+", line->data[0]) || !strchr(" \t", line->data[1]))
        return false;
    *line = utf8_trim(text_after(*line, 1));
    return true;
}

static bool take_code(struct text *rest, struct text *code)
{
    if (!text_skip(rest, TEXT("`")))
        return false;
    *code = text_trim(text_take(rest, '`'));
    return true;
}

/* Skips whitespace, and whatever is in parentheses. */
static void skip_remarks(struct text *rest)
{
    for (size_t depth = 0; rest->length > 0;) {
        struct text code;
        size_t space = utf8_space_length(*rest);

        if (depth == 0 && space == 0 && rest->data[0] != '(')
            return;
        if (take_code(rest, &code))
            continue;
        depth += rest->data[0] == '(';
        depth -= rest->data[0] == ')';
        *rest = text_after(*rest, space > 0 ? space : 1);
    }
}

static bool skip_joint(struct text *rest)
{
    static const char *const joints[] = {",", "or", "and", "one of", "One of", "either"};

    for (size_t i = 0; i < COUNT_OF(joints); i++)
        if (text_skip(rest, text_from(joints[i])))
            return true;
    return false;
}

/* Adds a member unless `object` has it already, and returns that member. Takes over `value`. */
static json_t *add(struct reader *reader, json_t *object, struct text name, json_t *value)
{
    char key[2 * SCHEMA_MAX_VALUE_BYTES];

    snprintf(key, sizeof key, "%.*s", TEXT_ARGS(name));
    if (json_object_get(object, key))
        json_decref(value);
    else if (json_object_set_new_nocheck(object, key, value) != 0)
        reader->out_of_memory = true;
    return json_object_get(object, key);
}

/* Only a plain list gives values: in "a number such as `3.10`" the code is just an example. */
static json_t *read_values(struct reader *reader, struct text rest)
{
    json_t *values = json_object();
    struct text value;

    do {
        skip_remarks(&rest);
    } while (take_code(&rest, &value) ? add(reader, values, value, json_true()) != NULL
                                      : skip_joint(&rest));
    if (json_object_size(values) > 0 && (rest.length == 0 || rest.data[0] == '.'))
        return values;
    json_decref(values);
    return json_null();
}

/* Extends an item over the lines that it was wrapped onto. */
static struct text take_wrapped(struct reader *reader, struct text item)
{
    for (;;) {
        struct text ahead = reader->rest;
        struct text line = utf8_trim(take_line(&ahead));

        if (line.length == 0 || line.data[0] == '#' || is_fence(line) || skip_bullet(&line))
            return item;
        item = text_between(item.data, line.data + line.length);
        reader->rest = ahead;
    }
}

static void read_item(struct reader *reader, struct text item, size_t indent)
{
    struct text name;

    if (indent < reader->field_indent)
        reader->field_indent = indent;
    if (indent - reader->field_indent >= NESTING_COLUMNS || !take_code(&item, &name))
        return;
    skip_remarks(&item);
    add(reader, reader->fields, name,
        text_skip(&item, TEXT(":")) ? read_values(reader, item) : json_null());
}

static void read_heading(struct reader *reader, struct text title)
{
    size_t level = 0;
    struct text name;

    while (text_skip(&title, TEXT("#")))
        level++;
    title = utf8_trim(title);
    reader->fields = NULL;
    reader->field_indent = SIZE_MAX;
    if (level <= SECTION_LEVEL)
        reader->in_section = text_equals_any_case(title, TEXT(SECTION));
    else if (level == EVENT_LEVEL && reader->in_section && take_code(&title, &name))
        reader->fields = add(reader, reader->events, name, json_object());
}

static void read_lines(struct reader *reader)
{
    for (bool in_code = false; reader->rest.length > 0;) {
        struct text whole = take_line(&reader->rest);
        struct text line = utf8_trim(whole);

        if (is_fence(line))
            in_code = !in_code;
        else if (!in_code && line.length > 0 && line.data[0] == '#')
            read_heading(reader, line);
        else if (!in_code && reader->fields && skip_bullet(&line))
            read_item(reader, take_wrapped(reader, line), indent_of(whole));
    }
}

json_t *schema_page_parse(struct text page, struct problem *problem)
{
    if (memchr(page.data, '\0', page.length)) {
        problem_set(problem, "it holds a NUL byte, as UTF-16 does; give the page in UTF-8");
        return NULL;
    }
    struct reader reader = {.rest = text_without_bom(page), .events = json_object()};

    read_lines(&reader);
    if (reader.out_of_memory)
        problem_set(problem, "out of memory");
    else if (json_object_size(reader.events) == 0)
        problem_set(problem, "it has no heading such as ### `view_opened` under ## " SECTION
                             "; give the Markdown of the visualizer's docs/src/event-logging.md");
    else
        return reader.events;
    json_decref(reader.events);
    return NULL;
}
