#include "report/mark_line.h"

#include <ctype.h>

#include "base/date.h"

#define DELIMITERS ",;\t|" /* between the cells of a row */
#define NO_BREAK_SPACE "\xc2\xa0"

struct pair {
    const char *open, *close;
};

static const struct pair quotes[] = {{"\"", "\""}, {"'", "'"}, {"“", "”"}, {"‘", "’"}};
static const struct pair decorations[] = {{"(", ")"}, {"[", "]"}, {"**", "**"},
                                          {"*", "*"}, {"_", "_"}, {"`", "`"}};
static const char *const blanks[] = {" ", "\t", NO_BREAK_SPACE};
static const char *const separators[] = {",", ";", "|", ":", "-", "–", "—", "·", "/", "=", "_"};

static bool is_one_of(char character, const char *set)
{
    return character != '\0' && strchr(set, character);
}

static bool skip_start(struct text *text, const char *start)
{
    return text_skip(text, text_from(start));
}

static bool skip_end(struct text *text, const char *end)
{
    bool ends_so = text_ends_with_any_case(*text, text_from(end));

    text->length -= ends_so ? strlen(end) : 0;
    return ends_so;
}

typedef bool skipper(struct text *text, const char *part);

/* Takes a whole run of the parts off one end, and says whether there was any. */
static bool skip_run(struct text *text, skipper *skip, const char *const *parts, size_t count)
{
    size_t length = text->length;

    for (size_t i = 0; i < count;)
        i = skip(text, parts[i]) ? 0 : i + 1;
    return text->length < length;
}

/*
 * Skips the punctuation between a date and its label. Punctuation that touches the label but not
 * the date is kept, as in "2026-03-02 -5% RAM".
 */
static void skip_separators(struct text *text, skipper *skip)
{
    skip_run(text, skip, separators, COUNT_OF(separators));
    while (skip_run(text, skip, blanks, COUNT_OF(blanks))) {
        struct text rest = *text;

        skip_run(&rest, skip, separators, COUNT_OF(separators));
        struct text beyond = rest;
        if (rest.length == 0 || skip_run(&beyond, skip, blanks, COUNT_OF(blanks)))
            *text = rest;
    }
}

/* Skips a match of `shape`, in which 9 stands for any digit. Letters may have either case. */
static bool skip_shape(struct text *text, const char *shape)
{
    size_t length = strlen(shape);

    if (text->length < length)
        return false;
    for (size_t i = 0; i < length; i++) {
        unsigned char byte = (unsigned char)text->data[i];

        if (shape[i] == '9' ? !isdigit(byte) : toupper(byte) != shape[i])
            return false;
    }
    *text = text_after(*text, length);
    return true;
}

static bool is_at_end_of_word(struct text text)
{
    return text.length == 0 || !(isalnum((unsigned char)text.data[0]) || text.data[0] == '%');
}

/* Skips the first of the shapes that matches up to the end of a word, after at most one space. */
static void skip_word(struct text *text, const char *const *shapes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct text rest = *text;

        skip_start(&rest, " ");
        if (skip_shape(&rest, shapes[i]) && is_at_end_of_word(rest)) {
            *text = rest;
            return;
        }
    }
}

/* Skips a time of day and its zone, as ISO 8601, git, date(1) and spreadsheets write them. */
static void skip_time_of_day(struct text *text)
{
    static const char *const halves[] = {"AM", "PM"};
    static const char *const zones[] = {"Z", "UTC", "GMT"};
    static const char *const offsets[] = {"+99:99", "-99:99", "+9999", "-9999"};
    static const char *const short_offsets[] = {"+99", "-99"};
    struct text rest = *text;

    if (!skip_shape(&rest, "T"))
        skip_separators(&rest, skip_start);
    if (!skip_shape(&rest, "99:99") && !skip_shape(&rest, "9:99"))
        return;
    if (skip_shape(&rest, ":99") && skip_shape(&rest, ".9"))
        while (skip_shape(&rest, "9"))
            continue;
    skip_word(&rest, halves, COUNT_OF(halves));
    skip_word(&rest, zones, COUNT_OF(zones));
    skip_word(&rest, offsets, COUNT_OF(offsets));
    if (rest.length > 0 && rest.data[0] != ' ')
        skip_word(&rest, short_offsets, COUNT_OF(short_offsets));
    skip_word(&rest, zones, COUNT_OF(zones));
    if (is_at_end_of_word(rest))
        *text = rest;
}

/* Takes off the quotes or brackets that hold only the date. */
static void unwrap_date(struct text *before, struct text *after, const struct pair *pairs,
                        size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct text left = *before;
        struct text right = *after;

        if (skip_end(&left, pairs[i].open) && skip_start(&right, pairs[i].close)) {
            *before = left;
            *after = right;
        }
    }
}

/* Takes off quotes or brackets around the whole text. It leaves those of: "a" and "b". */
static void unwrap(struct text *text, const struct pair *pairs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct text inner = *text;

        if (skip_start(&inner, pairs[i].open) && skip_end(&inner, pairs[i].close) &&
            !memmem(inner.data, inner.length, pairs[i].close, strlen(pairs[i].close)))
            *text = text_trim(inner);
    }
}

/* The length of the quoted CSV cell that `text` starts with, or 0. */
static size_t quoted_cell_length(struct text text)
{
    if (text.length == 0 || text.data[0] != '"')
        return 0;
    for (size_t i = 1; i < text.length; i++) {
        if (text.data[i] != '"')
            continue;
        if (++i == text.length || is_one_of(text.data[i], DELIMITERS))
            return i;
        if (text.data[i] != '"')
            break;
    }
    return 0;
}

static void add_cells(struct buffer *label, struct text text)
{
    for (bool starts_cell = true; text.length > 0;) {
        size_t length = starts_cell ? quoted_cell_length(text) : 0;

        /* A quote inside a quoted cell is written twice. */
        for (size_t i = 1; i + 1 < length; i += text.data[i] == '"' ? 2 : 1)
            buffer_add_byte(label, text.data[i]);
        if (length == 0)
            buffer_add_byte(label, text.data[length++]);
        starts_cell = is_one_of(text.data[length - 1], DELIMITERS);
        text = text_after(text, length);
    }
}

/* Makes "[1.2.0](address)" into "1.2.0". */
static void add_markdown(struct buffer *label, struct text text)
{
    bool is_in_brackets = false;

    unwrap(&text, decorations, COUNT_OF(decorations));
    while (text.length > 0) {
        if (!is_in_brackets && skip_start(&text, "[")) {
            is_in_brackets = true;
        } else if (skip_start(&text, "]")) {
            is_in_brackets = false;
            if (skip_start(&text, "("))
                text_take(&text, ')');
        } else {
            buffer_add_byte(label, text.data[0]);
            text = text_after(text, 1);
        }
    }
}

static void add_part(struct buffer *label, struct text part, enum mark_syntax syntax)
{
    part = text_trim(part);
    unwrap(&part, quotes, COUNT_OF(quotes));
    if (label->length > 0 && part.length > 0)
        buffer_add_byte(label, ' ');
    (syntax == MARK_MARKDOWN ? add_markdown : add_cells)(label, part);
}

/* A row's empty cells leave delimiters at its ends. */
static void skip_empty_cells(struct text *before, struct text *after)
{
    static const char *const empty[] = {",\"\"", ";\"\"", ",", ";", "|", "\t", " "};

    skip_run(before, skip_start, empty, COUNT_OF(empty));
    skip_run(after, skip_end, empty, COUNT_OF(empty));
}

/* The offset of the first date that is no part of a longer number or of a link's address. */
static size_t find_date(struct text line, enum mark_syntax syntax)
{
    struct text rest = line;

    while (rest.length > 0) {
        size_t offset = line.length - rest.length;

        if (date_at_start(rest) != DATE_NONE &&
            (offset == 0 || !isdigit((unsigned char)line.data[offset - 1])) &&
            (rest.length == DATE_BYTES || !isdigit((unsigned char)rest.data[DATE_BYTES])))
            return offset;
        if (syntax == MARK_MARKDOWN && skip_start(&rest, "]("))
            text_take(&rest, ')');
        else
            rest = text_after(rest, 1);
    }
    return line.length;
}

int mark_line_read(struct text line, enum mark_syntax syntax, struct buffer *label)
{
    size_t offset = find_date(line, syntax);

    if (offset == line.length)
        return DATE_NONE;
    struct text date = {line.data + offset, DATE_BYTES};
    struct text before = {line.data, offset};
    struct text after = text_after(line, offset + DATE_BYTES);
    struct text all_after = text_trim(after);

    skip_time_of_day(&after);
    unwrap_date(&before, &after, quotes, COUNT_OF(quotes));
    unwrap_date(&before, &after, decorations, COUNT_OF(decorations));
    if (syntax == MARK_MARKDOWN && skip_start(&after, "("))
        text_take(&after, ')');
    if (before.length > 0 || (after.length > 0 && is_one_of(after.data[0], DELIMITERS)))
        skip_empty_cells(&before, &after);
    skip_separators(&before, skip_end);
    skip_separators(&after, skip_start);
    unwrap(&before, decorations, COUNT_OF(decorations));
    add_part(label, before, syntax);
    add_part(label, after, syntax);
    /* If no label is left, a heading uses its date, and "2026-03-02 10:00" uses its time. */
    if (label->length == 0 && syntax == MARK_MARKDOWN)
        buffer_add(label, date);
    else if (label->length == 0 && offset == 0 && all_after.data > date.data + DATE_BYTES)
        buffer_add(label, all_after);
    return date_parse(date);
}

bool mark_line_resembles_date(struct text line)
{
    for (; line.length > 0; line = text_after(line, 1)) {
        struct text rest = line;

        if (skip_shape(&rest, "9999-99-9") || skip_shape(&rest, "9999-9-9"))
            return true;
    }
    return false;
}
