/* The vocabulary as a page of the manual. */
#include <ctype.h>

#include "schema/generate/generate.h"
#include "schema/generate/prose.h"

/* Markup, a table's bar, the start of a list or a rule, and what makes an address a link. */
static bool is_special(const char *word, size_t at)
{
    char byte = word[at];

    if (byte == '_')
        return at == 0 || !isalnum((unsigned char)word[at - 1]) ||
               !isalnum((unsigned char)word[at + 1]);
    if (byte == '.' || byte == ')')
        return at > 0 &&
               (strncmp(word, "www.", at + 1) == 0 ||
                (strspn(word, TEXT_DIGITS) == at && !isalnum((unsigned char)word[at + 1])));
    return strchr("\\`*[]<>&|#~$@", byte) || (at == 0 && strchr("+-=", byte)) ||
           (byte == ':' && word[at + 1] == '/');
}

static const struct prose_style style = {NULL, is_special};

static void write_values(FILE *out, const struct schema_field *field)
{
    if (field->buckets)
        fputs("A number, kept only as its range: ", out);
    if (field->shape != SHAPE_NONE)
        fprintf(out, "%s, or `" SCHEMA_UNKNOWN_VALUE "`",
                field->shape == SHAPE_RELEASE ? "A release number such as `0.108.1`"
                                              : "Two numbers such as `3.10`");
    for (size_t i = 0; i < field->value_count; i++) {
        const struct schema_value *value = &field->values[i];
        fprintf(out, "%s`%s`", i > 0 ? ", " : "", value->name.data);
        if (value->retired || value->local_only)
            fputs(value->retired ? " (retired)" : " (local only)", out);
    }
}

static void write_fields(FILE *out, const struct schema_event *event)
{
    fputs(event->field_count > 0 ? "| Field | Values | Notes |\n|---|---|---|\n"
                                 : "It has no fields.\n",
          out);
    for (size_t i = 0; i < event->field_count; i++) {
        fprintf(out, "| `%s` | ", event->fields[i].name.data);
        write_values(out, &event->fields[i]);
        fputs(" | ", out);
        prose_write_notes(out, &event->fields[i], &style);
        fputs(" |\n", out);
    }
}

static void write_event(FILE *out, const struct schema_event *event)
{
    fprintf(out, "\n## `%s`\n\n", event->name.data);
    if (event->description.length > 0) {
        prose_write(out, event->description, &style);
        fputs("\n\n", out);
    }
    fprintf(out, "It comes from %s%s. Its totals are %s.\n\n",
            event->origin == ORIGIN_CLIENT ? "the browser" : "the server",
            event->local_only ? ", on a local install only" : "",
            event->exported ? "part of a local install's opt-in export" : "never exported");
    write_fields(out, event);
}

bool generate_markdown(FILE *out, const struct schema *schema)
{
    fprintf(out,
            "<!-- Made by `usagelog schema gen markdown`; do not edit. -->\n\n"
            "# Events\n\n"
            "These are all the events of `%s`. Any other event, field or value is refused.\n"
            "A line of a log holds one event with its fields, the server's time, the schema's\n"
            "version, and a random `run_id` that changes at each launch.\n",
            schema->service.data);
    for (size_t i = 0; i < schema->event_count; i++)
        write_event(out, &schema->events[i]);
    return true;
}
