#include "history/selection.h"

struct condition {
    const struct schema_field *field; /* NULL if the event lacks it */
    struct text value;
};

static const struct schema_event *find_event(const struct schema *schema, const char *name)
{
    return schema_find_event(schema,
                             schema_current_name(schema->renamed, text_trim(text_from(name))));
}

static struct condition read_condition(const struct schema_event *type, const char *words)
{
    struct text value = text_from(words);
    struct text name = text_trim(text_take(&value, '='));
    const struct schema_field *field =
        schema_find_field(type, schema_current_name(type->renamed, name));

    return (struct condition){field,
                              schema_current_name(field ? field->renamed : NULL, text_trim(value))};
}

static bool names_event(const struct selection *selection, const struct schema_event *type)
{
    for (size_t i = 0; i < selection->event_count; i++)
        if (find_event(selection->schema, selection->events[i]) == type)
            return true;
    return selection->event_count == 0;
}

static bool check_condition(const struct selection *selection, const char *words,
                            struct problem *problem)
{
    const struct schema *schema = selection->schema;
    bool has_field = false;

    if (!strchr(words, '='))
        return FAIL(problem, "--where %.200s: expected FIELD=VALUE, such as kind=npe", words);
    for (size_t i = 0; i < schema->event_count; i++) {
        struct condition condition = read_condition(&schema->events[i], words);
        if (!condition.field || !names_event(selection, &schema->events[i]))
            continue;
        if (schema_find_value(condition.field, condition.value) ||
            schema_fits_shape(condition.field->shape, condition.value))
            return true;
        has_field = true;
    }
    return FAIL(problem, "--where %.200s: %s", words,
                has_field                    ? "the field has no such value"
                : selection->event_count > 0 ? "no chosen event has such a field"
                                             : "no event has such a field");
}

bool selection_check(const struct selection *selection, struct problem *problem)
{
    for (size_t i = 0; i < selection->event_count; i++)
        if (!find_event(selection->schema, selection->events[i]))
            return FAIL(problem, "--event %.200s: the schema has no such event",
                        selection->events[i]);
    for (size_t i = 0; i < selection->condition_count; i++)
        if (!check_condition(selection, selection->conditions[i], problem))
            return false;
    return true;
}

bool selection_has_event(const struct selection *selection, const struct schema_event *type)
{
    return selection->condition_count == 0 && names_event(selection, type);
}

bool selection_has_combination(const struct selection *selection, const struct event *event)
{
    unsigned asked = 0; /* a bit for each field */
    unsigned met = 0;

    for (size_t i = 0; i < selection->condition_count; i++) {
        struct condition condition = read_condition(event->type, selection->conditions[i]);
        if (!condition.field)
            return false;
        size_t index = (size_t)(condition.field - event->type->fields);
        asked |= 1U << index;
        met |= (unsigned)text_equals(condition.value, event->values[index]) << index;
    }
    return met == asked && names_event(selection, event->type);
}
