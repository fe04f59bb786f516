/* A header for C and C++, over libusagelog. A parameter ends in '_', so it is never a keyword. */
#include <inttypes.h>

#include "events/buckets.h"
#include "schema/generate/c_names.h"
#include "schema/generate/generate.h"
#include "schema/generate/prose.h"

static const char prelude[] = {
#include "schema/generate/prelude.h.in.inc"
};

/* What every function that writes part of one event needs. */
struct scope {
    FILE *out;
    const struct c_names *names;
    const struct schema_event *event;
};

static struct c_name name_of(const struct scope *scope, const struct schema_field *field,
                             const struct schema_value *value)
{
    return c_names_get(scope->names, scope->event, field, value);
}

static void write_enum(const struct scope *scope, const struct schema_field *field)
{
    struct c_name name = name_of(scope, field, NULL);

    fprintf(scope->out, "\nenum %s_enum {\n    %s_none", name.text, name.text);
    for (size_t i = 0; i < field->value_count; i++) {
        struct c_name value = name_of(scope, field, &field->values[i]);
        if (!field->values[i].retired)
            fprintf(scope->out, ",\n    %s_index", value.text);
    }
    fputs("\n};\n", scope->out);
}

static void write_type(const struct scope *scope, const struct schema_field *field)
{
    struct c_name name = name_of(scope, field, NULL);
    struct c_name type = c_name_swap_case(name);

    write_enum(scope, field);
    prose_write_notes_comment(scope->out, field, "");
    fprintf(scope->out, "struct %s {\n    enum %s_enum index;\n};\n", type.text, name.text);
    for (size_t i = 0; i < field->value_count; i++) {
        struct c_name value = name_of(scope, field, &field->values[i]);
        if (!field->values[i].retired)
            fprintf(scope->out, "#define %s \\\n    USAGELOG_GENERATED_VALUE(%s, %s_index)\n",
                    value.text, type.text, value.text);
    }
}

/* A number that fits no bucket gets the index "none", which the library refuses. */
static void write_bucket_finder(const struct scope *scope, const struct schema_field *field)
{
    const struct buckets *buckets = field->buckets;
    struct c_name name = name_of(scope, field, NULL);
    struct c_name type = c_name_swap_case(name);

    fprintf(scope->out,
            "\nstatic inline struct %s %s_of(double number_)\n{\n"
            "    struct %s bucket_ = {%s_none};\n",
            type.text, name.text, type.text, name.text);
    for (size_t i = 0; i <= buckets->bound_count; i++) {
        if (field->values[i].retired)
            continue;
        fprintf(scope->out, "    if (number_ >= %" PRIu64 ".0 && number_ ",
                i > 0 ? buckets->bounds[i - 1] : 0);
        if (i < buckets->bound_count)
            fprintf(scope->out, "< %" PRIu64 ".0", buckets->bounds[i]);
        else
            fputs("<= __DBL_MAX__", scope->out);
        fprintf(scope->out, ")\n        bucket_.index = %s_index;\n",
                name_of(scope, field, &field->values[i]).text);
    }
    fputs("    return bucket_;\n}\n", scope->out);
}

static void write_signature(const struct scope *scope, const char *macro)
{
    const struct schema_event *event = scope->event;

    fprintf(scope->out, "\nstatic inline enum usagelog_result %s_record(", macro);
    for (size_t i = 0; i < event->field_count; i++) {
        const struct schema_field *field = &event->fields[i];
        struct c_name type = c_name_swap_case(name_of(scope, field, NULL));
        fputs(i > 0 ? ",\n    " : "\n    ", scope->out);
        if (field->shape == SHAPE_NONE)
            fprintf(scope->out, "struct %s %s_", type.text, field->name.data);
        else
            fprintf(scope->out, "const char *%s_", field->name.data);
    }
    fputs(event->field_count > 0 ? ")\n" : "void)\n", scope->out);
}

static void write_value_names(FILE *out, const struct schema_field *field)
{
    fprintf(out, "    static const char *const %s_Names[] = {\n        \"\",\n", field->name.data);
    for (size_t i = 0; i < field->value_count; i++)
        if (!field->values[i].retired)
            fprintf(out, "        \"%s\",\n", field->values[i].name.data);
    fputs("    };\n", out);
}

static void write_fields(FILE *out, const struct schema_event *event)
{
    for (size_t i = 0; i < event->field_count; i++)
        if (event->fields[i].shape == SHAPE_NONE)
            write_value_names(out, &event->fields[i]);
    fputs("    const struct usagelog_field fields[] = {\n", out);
    for (size_t i = 0; i < event->field_count; i++) {
        const char *name = event->fields[i].name.data;
        if (event->fields[i].shape == SHAPE_NONE)
            fprintf(out, "        {\"%s\", USAGELOG_GENERATED_NAME(%s_Names, %s_.index)},\n", name,
                    name, name);
        else
            fprintf(out, "        {\"%s\", %s_},\n", name, name);
    }
    fputs("    };\n", out);
}

static void write_function(const struct scope *scope, const char *macro)
{
    const struct schema_event *event = scope->event;

    write_signature(scope, macro);
    fputs("{\n", scope->out);
    if (event->field_count > 0)
        write_fields(scope->out, event);
    fprintf(scope->out, "    return usagelog_record_after_check(\"%s\", %s, %zu);\n}\n\n",
            event->name.data, event->field_count > 0 ? "fields" : "NULL", event->field_count);
}

static void write_argument(const struct scope *scope, const struct schema_field *field)
{
    struct c_name name = name_of(scope, field, NULL);

    if (field->buckets)
        fprintf(scope->out, "USAGELOG_GENERATED_BUCKET(%s, %s_of, %s_)",
                c_name_swap_case(name).text, name.text, field->name.data);
    else
        fprintf(scope->out, "%s(%s_)",
                field->shape == SHAPE_NONE ? "" : "USAGELOG_GENERATED_STRING", field->name.data);
}

static void write_macro(const struct scope *scope, const char *macro)
{
    const struct schema_event *event = scope->event;
    FILE *out = scope->out;

    prose_write_comment(out, event->description, "");
    for (size_t i = 0; i < event->field_count; i++)
        if (event->fields[i].shape != SHAPE_NONE)
            prose_write_notes_comment(out, &event->fields[i], "");
    fprintf(out, "#define %s(", macro);
    for (size_t i = 0; i < event->field_count; i++)
        fprintf(out, "%s%s_", i > 0 ? ", " : "", event->fields[i].name.data);
    fprintf(out, ") \\\n    (usagelog_enabled() ? %s_record(", macro);
    for (size_t i = 0; i < event->field_count; i++) {
        fprintf(out, "%s \\\n        ", i > 0 ? "," : "");
        write_argument(scope, &event->fields[i]);
    }
    fputs(") : USAGELOG_OFF)\n", out);
}

static void write_event(const struct scope *scope)
{
    const struct schema_event *event = scope->event;
    struct c_name macro = name_of(scope, NULL, NULL);

    fprintf(scope->out, "\n/* ---- %s ---- */\n", event->name.data);
    for (size_t i = 0; i < event->field_count; i++) {
        if (event->fields[i].shape == SHAPE_NONE)
            write_type(scope, &event->fields[i]);
        if (event->fields[i].buckets)
            write_bucket_finder(scope, &event->fields[i]);
    }
    write_function(scope, macro.text);
    write_macro(scope, macro.text);
}

static void write_header(FILE *out, const struct c_names *names)
{
    const struct schema *schema = names->schema;
    struct c_name guard = c_names_get(names, NULL, NULL, NULL);

    fprintf(out, "/* The events of %s. Made by `usagelog schema gen c`; do not edit. */\n",
            schema->service.data);
    fprintf(out, "#ifndef %s_included\n#define %s_included\n\n%s", guard.text, guard.text, prelude);
    for (size_t i = 0; i < schema->event_count; i++)
        write_event(&(struct scope){out, names, &schema->events[i]});
    fputs("\n#endif\n", out);
}

bool generate_c(FILE *out, const struct schema *schema)
{
    struct c_names names;
    bool named = c_names_init(&names, schema);

    if (named)
        write_header(out, &names);
    c_names_free(&names);
    return named;
}
