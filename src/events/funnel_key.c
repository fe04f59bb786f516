#include "events/funnel_key.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/json_build.h"

char *funnel_step_key(const struct funnel *funnel, size_t step)
{
    char *key;

    return asprintf(&key, "%zu %s", step, funnel->definition) < 0 ? NULL : key;
}

const struct funnel *funnel_find_by_key(const struct schema *schema, struct text key, size_t *step)
{
    uint64_t number;

    if (!text_to_number(text_take(&key, ' '), &number))
        return NULL;
    *step = (size_t)number;
    for (size_t i = 0; i < schema->funnel_count; i++)
        if (text_equals(key, text_from(schema->funnels[i].definition)))
            return &schema->funnels[i];
    return NULL;
}

/* Reads "a kind=x,y", under whatever names it has. `lists` comes to own the step's values. */
static bool parse_step(const struct schema *schema, struct funnel_step *step, struct text words,
                       json_t *lists)
{
    struct event event;

    if (event_begin(&event, schema, text_take(&words, ' '), SOURCE_LOG) != EVENT_OK)
        return false;
    step->event = event.type;
    while (words.length > 0) {
        struct text rest = text_take(&words, ' ');
        const struct schema_field *field = event_find_field(&event, text_take(&rest, '='));
        json_t *values = field ? json_array() : NULL;
        while (values && rest.length > 0) {
            struct text value = schema_current_name(field->renamed, text_take(&rest, ','));
            values = json_build_append(values, json_stringn(value.data, value.length));
        }
        if (!values || json_array_append_new(lists, values) != 0)
            return false;
        step->values[field - event.type->fields] = values;
    }
    return true;
}

char *funnel_rename_key(const struct schema *schema, struct text key)
{
    struct funnel funnel = {0};
    struct text rest = key;
    json_t *lists = json_array();
    uint64_t step;
    bool parsed = text_to_number(text_take(&rest, ' '), &step);

    while (parsed && rest.length > 0)
        parsed = funnel.step_count < FUNNEL_MAX_STEPS &&
                 parse_step(schema, &funnel.steps[funnel.step_count++],
                            text_trim(text_take(&rest, '>')), lists);
    char *renamed = parsed && funnel_write_definition(&funnel)
                        ? funnel_step_key(&funnel, (size_t)step)
                        : strndup(key.data, key.length);
    free(funnel.definition);
    json_decref(lists);
    return renamed;
}

bool funnel_is_step_key(struct text text)
{
    uint64_t step;

    if (!text_to_number(text_take(&text, ' '), &step) || step > FUNNEL_MAX_STEPS)
        return false;
    for (size_t i = 0; i < text.length; i++)
        if (text.data[i] < ' ' || text.data[i] > '~')
            return false;
    return text.length > 0;
}
