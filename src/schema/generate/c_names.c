#include "schema/generate/c_names.h"

#include <ctype.h>
#include <jansson.h>

#include "base/buffer.h"

/*
 * Lower-case letters become capitals. That leaves lower case free to spell punctuation, and to mark
 * a letter that was a capital already.
 */
static void add_part(struct buffer *name, struct text part)
{
    static const char marks[] = ".:+-";
    static const char *const words[] = {"dot", "colon", "plus", "dash"};

    buffer_add_byte(name, '_');
    for (size_t i = 0; i < part.length; i++) {
        unsigned char byte = (unsigned char)part.data[i];
        const char *mark = strchr(marks, byte);
        if (mark)
            buffer_printf(name, "_%s_", words[mark - marks]);
        else
            buffer_printf(name, "%s%c", isupper(byte) ? "u" : "", toupper(byte));
    }
}

static struct c_name spell(const struct schema *schema, const struct schema_event *event,
                           const struct schema_field *field, const struct schema_value *value)
{
    struct c_name name = {0};
    struct buffer text = BUFFER_OVER(name.text);

    for (const char *byte = schema->service.data; *byte; byte++)
        buffer_printf(&text, "%c", *byte == '-' ? '_' : toupper((unsigned char)*byte));
    if (event)
        add_part(&text, event->name);
    if (field)
        add_part(&text, field->name);
    if (value)
        add_part(&text, value->name);
    return name;
}

static bool note(struct c_names *names, const struct schema_event *event,
                 const struct schema_field *field, const struct schema_value *value)
{
    struct c_name name = spell(names->schema, event, field, value);
    bool seen = json_object_get(names->shared, name.text);

    return json_object_set_new(names->shared, name.text, json_boolean(seen)) == 0;
}

static bool note_event(struct c_names *names, const struct schema_event *event)
{
    bool noted = note(names, event, NULL, NULL);

    for (size_t i = 0; noted && i < event->field_count; i++) {
        const struct schema_field *field = &event->fields[i];
        noted = note(names, event, field, NULL);
        for (size_t j = 0; noted && j < field->value_count; j++)
            noted = note(names, event, field, &field->values[j]);
    }
    return noted;
}

bool c_names_init(struct c_names *names, const struct schema *schema)
{
    *names = (struct c_names){schema, json_object()};
    for (size_t i = 0; i < schema->event_count; i++)
        if (!note_event(names, &schema->events[i]))
            return false;
    return true;
}

void c_names_free(struct c_names *names)
{
    json_decref(names->shared);
}

struct c_name c_names_get(const struct c_names *names, const struct schema_event *event,
                          const struct schema_field *field, const struct schema_value *value)
{
    struct c_name name = spell(names->schema, event, field, value);
    size_t length = strlen(name.text);

    /*
     * Two things can have one spelling, as the fields a_b.c and a.b_c do. Both then get a suffix,
     * so that the plain name never comes to mean the other one.
     */
    if (field && json_is_true(json_object_get(names->shared, name.text)))
        snprintf(name.text + length, sizeof name.text - length, "_e%zuf%zu", event->name.length,
                 field->name.length);
    return name;
}

struct c_name c_name_swap_case(struct c_name name)
{
    for (char *byte = name.text; *byte; byte++)
        *byte = (char)(isupper((unsigned char)*byte) ? tolower((unsigned char)*byte)
                                                     : toupper((unsigned char)*byte));
    return name;
}
