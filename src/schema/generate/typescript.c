/* The declarations of the browser client, with the client events of one schema. */
#include <inttypes.h>

#include "events/buckets.h"
#include "schema/generate/generate.h"
#include "schema/generate/prose.h"

static const char client[] = {
#include "schema/generate/client.d.ts.in.inc"
};

static void write_field(FILE *out, const struct schema_field *field)
{
    bool any = field->buckets != NULL;

    prose_write_notes_comment(out, field, "    ");
    fprintf(out, "    \"%s\"%s:%s", field->name.data, field->default_value.length > 0 ? "?" : "",
            field->buckets ? "\n      | number" : "");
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

static void write_bounds(FILE *out, const struct buckets *buckets)
{
    for (size_t i = 0; i < buckets->bound_count; i++)
        fprintf(out, "%s%" PRIu64, i > 0 ? ", " : "[", buckets->bounds[i]);
    fputc(']', out);
}

/* Each field has its own overload, so that bounds other than the schema's fail to compile. */
static void write_bucket_overload(FILE *out, const struct schema_event *event,
                                  const struct schema_field *field)
{
    fprintf(out,
            "\n/**\n * Gives a number's bucket, so that the number never leaves the browser:\n *\n"
            " *     usage.record(\"%s\", { %s%s: bucket(number, ",
            event->name.data, event->field_count > 1 ? "...others, " : "", field->name.data);
    write_bounds(out, field->buckets);
    fputs(") });\n */\nexport function bucket(\n  number: number,\n  bounds: readonly ", out);
    write_bounds(out, field->buckets);
    fprintf(out, ",\n): Extract<Events[\"%s\"][\"%s\"], string>;\n", event->name.data,
            field->name.data);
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
    for (size_t i = 0; i < schema->event_count; i++) {
        const struct schema_event *event = &schema->events[i];
        for (size_t j = 0; j < event->field_count; j++)
            if (event->origin == ORIGIN_CLIENT && event->fields[j].buckets)
                write_bucket_overload(out, event, &event->fields[j]);
    }
    return true;
}
