#include "schema/generate/prose.h"

#include "base/utf8.h"
#include "events/buckets.h"

/* With an indent and the comment's marks, a line stays within 100 columns. */
enum { LINE_BYTES = 80, MAX_INDENT_BYTES = 16 };

static bool is_invisible(uint32_t character)
{
    return character <= ' ' || (character >= 0x7f && character <= 0x9f) ||
           (character >= 0x2028 && character <= 0x202e) || /* line ends, and overrides of order */
           (character >= 0x2066 && character <= 0x2069) || /* isolates of order */
           character == 0x200e || character == 0x200f || character == 0xfeff;
}

/* Takes the characters that start `rest` and are all invisible, or all visible. */
static struct text take_run(struct text *rest, bool invisible)
{
    const char *start = rest->data;
    uint32_t character;

    for (size_t length;
         (length = utf8_decode(*rest, &character)) > 0 && is_invisible(character) == invisible;)
        *rest = text_after(*rest, length);
    return text_between(start, rest->data);
}

static struct text take_word(struct text *rest)
{
    take_run(rest, true);
    return take_run(rest, false);
}

/* Writes the words of several texts as one paragraph. */
static void write_parts(FILE *out, const struct text *parts, size_t count,
                        const struct prose_style *style)
{
    size_t column = 0;

    for (size_t part = 0; part < count; part++) {
        struct text text = parts[part];
        for (struct text word; (word = take_word(&text)).length > 0; column += word.length + 1) {
            if (column > 0 && style->line_start && column + word.length > LINE_BYTES) {
                fprintf(out, "\n%s", style->line_start);
                column = 0;
            } else if (column > 0) {
                fputc(' ', out);
            }
            for (size_t i = 0; i < word.length; i++)
                fprintf(out, "%s%c", style->is_special(word.data, i) ? "\\" : "", word.data[i]);
        }
    }
}

void prose_write(FILE *out, struct text text, const struct prose_style *style)
{
    write_parts(out, &text, 1, style);
}

static struct text unit_of(const struct schema_field *field)
{
    return field->buckets ? field->buckets->unit : TEXT("");
}

bool prose_has_notes(const struct schema_field *field)
{
    return field->description.length + unit_of(field).length + field->default_value.length > 0;
}

void prose_write_notes(FILE *out, const struct schema_field *field, const struct prose_style *style)
{
    char unit[sizeof "The unit is ." + BUCKETS_MAX_UNIT_BYTES] = "";
    char default_value[sizeof "The default is ." + SCHEMA_MAX_VALUE_BYTES] = "";

    if (unit_of(field).length > 0)
        snprintf(unit, sizeof unit, "The unit is %s.", unit_of(field).data);
    if (field->default_value.length > 0)
        snprintf(default_value, sizeof default_value, "The default is %s.",
                 field->default_value.data);
    const struct text parts[] = {field->description, text_from(unit), text_from(default_value)};
    write_parts(out, parts, COUNT_OF(parts), style);
}

/* What would end or nest the comment, finish a trigraph, or start a tag such as @ts-ignore. */
static bool is_special_in_comment(const char *word, size_t at)
{
    const char *before = at > 0 ? &word[at - 1] : " ";

    return word[at] == '@' || (word[at] == '/' && *before == '*') ||
           (word[at] == '*' && *before == '/') || (word[at] == '?' && *before == '?');
}

void prose_write_notes_comment(FILE *out, const struct schema_field *field, const char *indent)
{
    char line_start[MAX_INDENT_BYTES];

    if (!prose_has_notes(field))
        return;
    snprintf(line_start, sizeof line_start, "%s * ", indent);
    fprintf(out, "%s/** ", indent);
    prose_write_notes(out, field, &(struct prose_style){line_start, is_special_in_comment});
    fputs(" */\n", out);
}

void prose_write_comment(FILE *out, struct text text, const char *indent)
{
    prose_write_notes_comment(out, &(struct schema_field){.description = text}, indent);
}
