/* A typed Python module, over libusagelog through ctypes. */
#include "schema/generate/generate.h"
#include "schema/generate/prose.h"

static const char prelude[] = {
#include "schema/generate/prelude.py.inc"
};

#define KEYWORDS                                                                                   \
    "and as assert async await break class continue def del elif else except finally for from "    \
    "global if import in is lambda nonlocal not or pass raise return try while with yield"

/* A function must not hide what the prelude defines or uses, either. */
#define GLOBALS KEYWORDS " bool bytes enabled isinstance len object problem str"

/*
 * The suffix "_" for a name that is one of the words in `taken`. The name class_ gets one too,
 * since class itself has become class_.
 */
static const char *suffix_for(struct text name, struct text taken)
{
    while (name.data[name.length - 1] == '_')
        name.length--;
    while (taken.length > 0)
        if (text_equals(text_take(&taken, ' '), name))
            return "_";
    return "";
}

static void write_parameter_name(FILE *out, const struct schema_field *field)
{
    fprintf(out, "%s%s", field->name.data, suffix_for(field->name, TEXT(KEYWORDS)));
}

static void write_type(FILE *out, const struct schema_field *field)
{
    bool any = false;

    for (size_t i = 0; i < field->value_count; i++) {
        if (field->values[i].retired)
            continue;
        fprintf(out, "%s        \"%s\",\n", any ? "" : "_typing.Literal[\n",
                field->values[i].name.data);
        any = true;
    }
    if (any)
        fputs("    ]", out);
    else
        fputs(field->shape == SHAPE_NONE ? "_typing.NoReturn" : "str", out);
}

static void write_signature(FILE *out, const struct schema_event *event)
{
    fprintf(out, "\n\ndef %s%s(%s", event->name.data, suffix_for(event->name, TEXT(GLOBALS)),
            event->field_count > 0 ? "\n    *,\n" : "");
    for (size_t i = 0; i < event->field_count; i++) {
        const struct schema_field *field = &event->fields[i];
        fputs("    ", out);
        write_parameter_name(out, field);
        fputs(": ", out);
        fputs(field->buckets ? "_typing.Union[_builtins.float, " : "", out);
        write_type(out, field);
        fputs(field->buckets ? "]" : "", out);
        if (field->default_value.length > 0)
            fprintf(out, " = \"%s\"", field->default_value.data);
        fputs(",\n", out);
    }
    fputs(") -> Result:\n", out);
}

static bool is_special(const char *word, size_t at)
{
    return word[at] == '\\' || word[at] == '"';
}

static void write_docstring(FILE *out, const struct schema_event *event)
{
    static const struct prose_style style = {"    ", is_special};

    fputs("    \"\"\"", out);
    if (event->description.length == 0)
        fprintf(out, "Records %s.", event->name.data);
    prose_write(out, event->description, &style);
    for (size_t i = 0; i < event->field_count; i++) {
        if (!prose_has_notes(&event->fields[i]))
            continue;
        fputs("\n\n    ", out);
        write_parameter_name(out, &event->fields[i]);
        fputs(": ", out);
        prose_write_notes(out, &event->fields[i], &style);
    }
    fputs("\n    \"\"\"\n", out);
}

static void write_call(FILE *out, const struct schema_event *event)
{
    fprintf(out, "    return _record(\n        \"%s\",\n", event->name.data);
    for (size_t i = 0; i < event->field_count; i++) {
        const struct schema_field *field = &event->fields[i];
        fprintf(out, "        \"%s\", %s", field->name.data, field->buckets ? "_number(" : "");
        write_parameter_name(out, field);
        fputs(field->buckets ? "),\n" : ",\n", out);
    }
    fputs("    )\n", out);
}

bool generate_python(FILE *out, const struct schema *schema)
{
    fprintf(
        out,
        "\"\"\"The events of %s. Made by `usagelog schema gen python`; do not edit.\"\"\"\n\n%s",
        schema->service.data, prelude);
    fputs("\n\n_DIRECTORIES.append(\"" LIBDIR "/\")\n", out);
    for (size_t i = 0; i < schema->event_count; i++) {
        write_signature(out, &schema->events[i]);
        write_docstring(out, &schema->events[i]);
        write_call(out, &schema->events[i]);
    }
    return true;
}
