#include "events/schema.h"

#include <jansson.h>

/* A part of a version can hold a date, but is too short to carry an identifier. */
enum { VERSION_PART_MAX_DIGITS = 8, RELEASE_MAX_PARTS = 4 };

const struct schema_event *schema_find_event(const struct schema *schema, struct text name)
{
    for (size_t i = 0; i < schema->event_count; i++)
        if (text_equals(schema->events[i].name, name))
            return &schema->events[i];
    return NULL;
}

const struct schema_field *schema_find_field(const struct schema_event *event, struct text name)
{
    for (size_t i = 0; i < event->field_count; i++)
        if (text_equals(event->fields[i].name, name))
            return &event->fields[i];
    return NULL;
}

const struct schema_value *schema_find_value(const struct schema_field *field, struct text name)
{
    for (size_t i = 0; i < field->value_count; i++)
        if (text_equals(field->values[i].name, name))
            return &field->values[i];
    return NULL;
}

int schema_compare_values(const struct schema_field *field, struct text a, struct text b)
{
    if (!field->buckets)
        return text_compare(a, b);
    const struct schema_value *first = schema_find_value(field, a);
    const struct schema_value *second = schema_find_value(field, b);
    return (first > second) - (first < second);
}

/* A name may have been renamed several times. The limit on steps ends a cycle of renames. */
struct text schema_current_name(const json_t *renamed, struct text name)
{
    char key[SCHEMA_MAX_VALUE_BYTES + 1];

    if (!renamed)
        return name;
    for (size_t steps = json_object_size(renamed); steps > 0 && text_copy(name, key, sizeof key);
         steps--) {
        const char *next = json_string_value(json_object_get(renamed, key));
        if (!next)
            break;
        name = text_from(next);
    }
    return name;
}

const struct schema_field *schema_next_field(const struct schema_event *event, const char *name)
{
    const struct schema_field *next = NULL;

    for (size_t i = 0; i < event->field_count; i++) {
        const struct schema_field *field = &event->fields[i];
        if (strcmp(field->name.data, name) > 0 &&
            (!next || strcmp(field->name.data, next->name.data) < 0))
            next = field;
    }
    return next;
}

bool schema_is_name(struct text text)
{
    return text.length <= SCHEMA_MAX_NAME_BYTES &&
           text_is_made_of(text, TEXT_LOWER_CASE TEXT_DIGITS "_") &&
           strchr(TEXT_LOWER_CASE, text.data[0]);
}

bool schema_is_value(struct text text)
{
    return text.length <= SCHEMA_MAX_VALUE_BYTES &&
           text_is_made_of(text, TEXT_ALPHANUMERIC "._:+-");
}

/* With '-' as '_' the service becomes the prefix of metric names, so it must then be a name. */
bool schema_is_service(struct text text)
{
    return text.length <= SCHEMA_MAX_NAME_BYTES &&
           text_is_made_of(text, TEXT_LOWER_CASE TEXT_DIGITS "_-") &&
           strchr(TEXT_LOWER_CASE, text.data[0]);
}

bool schema_is_reserved(struct text name)
{
    static const char *const reserved[] = {"ts",     "event", "schema_version",
                                           "run_id", "count", "machine_id"};

    for (size_t i = 0; i < COUNT_OF(reserved); i++)
        if (text_equals(name, text_from(reserved[i])))
            return true;
    return false;
}

/* The number of parts in digits joined by dots, or 0 for anything else. */
static size_t count_version_parts(struct text value)
{
    size_t parts = 0;

    if (value.length > 0 && value.data[value.length - 1] == '.')
        return 0;
    for (; value.length > 0; parts++) {
        struct text part = text_take(&value, '.');
        if (part.length > VERSION_PART_MAX_DIGITS || !text_is_made_of(part, TEXT_DIGITS))
            return 0;
    }
    return parts;
}

bool schema_fits_shape(enum schema_shape shape, struct text value)
{
    size_t parts = count_version_parts(value);

    if (shape == SHAPE_NONE)
        return false;
    return text_equals(value, TEXT(SCHEMA_UNKNOWN_VALUE)) ||
           (parts >= 2 && parts <= (shape == SHAPE_RELEASE ? RELEASE_MAX_PARTS : 2));
}

const char *schema_shape_name(enum schema_shape shape)
{
    static const char *const names[] = {"", "release", "major_minor"};

    return names[shape];
}

const char *schema_origin_name(enum schema_origin origin)
{
    return origin == ORIGIN_CLIENT ? "client" : "server";
}
