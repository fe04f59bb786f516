/* The declarations of the browser client, with the client events of one schema. */
#include "schema/generate/generate.h"
#include "schema/generate/prose.h"

static const char client[] = {
#include "schema/generate/client.d.ts.in.inc"
};

static void write_field(FILE *out, const struct schema_field *field)
{
    bool any = false;

    prose_write_comment(out, field->description, "    ");
    fprintf(out, "    \"%s\":", field->name.data);
    for (size_t i = 0; i < field->value_count; i++) {
        if (field->values[i].retired)
            continue;
        fprintf(out, "\n      | \"%s\"", field->values[i].name.data);
        any = true;
    }
    fputs(any ? ";\n" : " never;\n", out);
}

static void write_event(FILE *out, const struct schema_event *event)
{
    prose_write_comment(out, event->description, "  ");
    fprintf(out, "  \"%s\": %s\n", event->name.data,
            event->field_count > 0 ? "{" : "Record<string, never>;");
    for (size_t i = 0; i < event->field_count; i++)
        write_field(out, &event->fields[i]);
    if (event->field_count > 0)
        fputs("  };\n", out);
}

bool generate_typescript(FILE *out, const struct schema *schema)
{
    fprintf(out,
            "// The client events of %s. Made by `usagelog schema gen typescript`; do not edit.\n"
            "// Keep this file beside usagelog-client.js, as usagelog-client.d.ts.\n\n"
            "export interface Events {\n",
            schema->service.data);
    for (size_t i = 0; i < schema->event_count; i++)
        if (schema->events[i].origin == ORIGIN_CLIENT)
            write_event(out, &schema->events[i]);
    fprintf(out, "}\n\n%s", client);
    return true;
}
