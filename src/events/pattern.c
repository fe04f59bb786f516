#include "events/pattern.h"

#include <jansson.h>

#include "base/string_stream.h"

#define ABSENT "~"

/* Writing */

static void write_names(FILE *stream, json_t *renamed, struct text name)
{
    fprintf(stream, "%.*s", TEXT_ARGS(name));
    for (void *at = json_object_iter(renamed); at; at = json_object_iter_next(renamed, at))
        if (text_equals(schema_current_name(renamed, text_from(json_object_iter_key(at))), name))
            fprintf(stream, "/%s", json_object_iter_key(at));
}

static void write_condition(FILE *stream, const struct schema_event *event, struct text values)
{
    const struct schema_field *field = schema_find_field(event, text_take(&values, '='));

    fputc(' ', stream);
    write_names(stream, event->renamed, field->name);
    for (char joint = '='; values.length > 0; joint = ',') {
        struct text value = text_take(&values, ',');
        fputc(joint, stream);
        write_names(stream, field->renamed, value);
        if (text_equals(value, field->default_value))
            fputs("/" ABSENT, stream);
    }
}

static struct text take_step(struct text *funnel)
{
    return text_trim(text_take(funnel, '>'));
}

static void write_funnel(FILE *stream, const struct schema *schema, const struct funnel *funnel)
{
    struct text definition = text_from(funnel->definition);

    for (size_t i = 0; i < funnel->step_count; i++) {
        struct text step = take_step(&definition);
        fputs(i > 0 ? " > " : "", stream);
        write_names(stream, schema->renamed, text_take(&step, ' '));
        while (step.length > 0)
            write_condition(stream, funnel->steps[i].event, text_take(&step, ' '));
    }
}

char *pattern_of_funnel(const struct schema *schema, const struct funnel *funnel)
{
    struct string_stream pattern;

    if (string_stream_open(&pattern))
        write_funnel(pattern.stream, schema, funnel);
    return string_stream_close(&pattern);
}

void pattern_write_role(FILE *stream, const struct schema *schema, const struct schema_role *role)
{
    if (!role->event)
        return;
    write_names(stream, schema->renamed, role->event->name);
    fputc(' ', stream);
    write_names(stream, role->event->renamed, role->field->name);
    if (role->field->default_value.length > 0)
        fprintf(stream, "=%s", role->field->default_value.data);
}

/* Matching */

static bool has_name(struct text names, struct text name)
{
    while (names.length > 0)
        if (text_equals(text_take(&names, '/'), name))
            return true;
    return false;
}

static bool has_value(struct text values, struct text name)
{
    while (values.length > 0)
        if (has_name(text_take(&values, ','), name))
            return true;
    return false;
}

static struct text find_value(struct text field_names, struct text fields, struct text otherwise)
{
    while (fields.length > 0) {
        struct text value = text_take(&fields, ' ');
        if (has_name(field_names, text_take(&value, '=')))
            return value;
    }
    return otherwise;
}

static bool passes(struct text step, struct text combination)
{
    if (!has_name(text_take(&step, ' '), text_take(&combination, ' ')))
        return false;
    while (step.length > 0) {
        struct text values = text_take(&step, ' ');
        struct text field_names = text_take(&values, '=');
        if (!has_value(values, find_value(field_names, combination, TEXT(ABSENT))))
            return false;
    }
    return true;
}

unsigned pattern_steps_passed(struct text funnel, struct text combination)
{
    unsigned steps = 0;

    for (unsigned i = 0; i < FUNNEL_MAX_STEPS && funnel.length > 0; i++)
        steps |= (unsigned)passes(take_step(&funnel), combination) << i;
    return steps;
}

static bool has_any(struct text values, struct text names)
{
    while (names.length > 0)
        if (has_value(values, text_take(&names, '/')))
            return true;
    return false;
}

/*
 * Whether one of `conditions` is on the same field as `wanted`, and allows all of its values. Names
 * match if they are the same now or ever were.
 */
static bool has_condition(struct text conditions, struct text wanted)
{
    struct text field_names = text_take(&wanted, '=');
    struct text values;

    do {
        if (conditions.length == 0)
            return false;
        values = text_take(&conditions, ' ');
    } while (!has_any(text_take(&values, '='), field_names));
    while (wanted.length > 0)
        if (!has_any(values, text_take(&wanted, ',')))
            return false;
    return true;
}

static bool has_all_of(struct text step, struct text other)
{
    if (!has_any(text_take(&step, ' '), text_take(&other, ' ')))
        return false;
    while (other.length > 0)
        if (!has_condition(step, text_take(&other, ' ')))
            return false;
    return true;
}

bool pattern_funnels_are_alike(struct text first, struct text second)
{
    while (first.length > 0 || second.length > 0) {
        struct text a = take_step(&first);
        struct text b = take_step(&second);
        if (!has_all_of(a, b) || !has_all_of(b, a))
            return false;
    }
    return true;
}

bool pattern_has_event(struct text role, struct text combination)
{
    return has_name(text_take(&role, ' '), text_take(&combination, ' '));
}

struct text pattern_value(struct text role, struct text combination)
{
    if (!has_name(text_take(&role, ' '), text_take(&combination, ' ')))
        return TEXT("");
    struct text field_names = text_take(&role, '=');
    struct text default_value = role;
    return find_value(field_names, combination, default_value);
}
