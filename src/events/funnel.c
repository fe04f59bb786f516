#include "events/funnel.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/string_stream.h"
#include "events/schema_json.h"

static bool read_values(struct funnel_step *step, const char *name, const json_t *values,
                        struct problem *problem)
{
    const struct schema_field *field = schema_find_field(step->event, text_from(name));

    if (!field)
        return FAIL(problem, "%s has no field \"%.80s\"", step->event->name.data, name);
    if (json_array_size(values) == 0 || json_array_size(values) > SCHEMA_MAX_VALUES)
        return FAIL(problem, "%s: expected a list of the field's values", name);
    for (size_t i = 0; i < json_array_size(values); i++) {
        struct text value = text_from(json_string_value(json_array_get(values, i)));
        if (!schema_find_value(field, value) && !schema_fits_shape(field->shape, value))
            return FAIL(problem, "%s: \"%.80s\" is not among the field's values", name, value.data);
    }
    step->values[field - step->event->fields] = values;
    return true;
}

bool funnel_read_step(const struct schema *schema, struct funnel_step *step, json_t *object,
                      struct problem *problem)
{
    json_t *fields = json_object_get(object, "fields");
    struct text event = schema_json_text(object, "event");
    const char *name;
    json_t *values;

    if (!schema_json_check_object(object, "event, fields", problem))
        return false;
    step->event = schema_find_event(schema, event);
    if (!step->event)
        return FAIL(problem, "event: \"%.80s\" is not an event of this schema", event.data);
    if (fields && !json_is_object(fields))
        return FAIL(problem, "fields: expected an object, such as {\"view\": [\"graph\"]}");
    json_object_foreach(fields, name, values) {
        if (!read_values(step, name, values, problem))
            return schema_json_at(problem, "fields");
    }
    return true;
}

/* The first string of a list that sorts after `previous`, or NULL. */
static const char *next_value(const json_t *values, const char *previous)
{
    const char *next = NULL;

    for (size_t i = 0; i < json_array_size(values); i++) {
        const char *value = json_string_value(json_array_get(values, i));
        if (strcmp(value, previous) > 0 && (!next || strcmp(value, next) < 0))
            next = value;
    }
    return next;
}

static void write_step(FILE *stream, const struct funnel_step *step)
{
    const struct schema_field *field = NULL;

    fputs(step->event->name.data, stream);
    while ((field = schema_next_field(step->event, field ? field->name.data : ""))) {
        const json_t *values = step->values[field - step->event->fields];
        char joint = '=';
        if (values)
            fprintf(stream, " %s", field->name.data);
        for (const char *value = ""; (value = next_value(values, value)); joint = ',')
            fprintf(stream, "%c%s", joint, value);
    }
}

bool funnel_write_definition(struct funnel *funnel)
{
    struct string_stream text;
    bool is_open = string_stream_open(&text);

    for (size_t i = 0; is_open && i < funnel->step_count; i++) {
        fputs(i > 0 ? " > " : "", text.stream);
        write_step(text.stream, &funnel->steps[i]);
    }
    funnel->definition = string_stream_close(&text);
    return funnel->definition != NULL;
}

static bool read_funnel(const struct schema *schema, struct funnel *funnel, const json_t *steps,
                        struct problem *problem)
{
    funnel->step_count = json_array_size(steps);
    if (!schema_is_name(funnel->name))
        return FAIL(problem, SCHEMA_JSON_NAME_RULE);
    if (funnel->step_count < FUNNEL_MIN_STEPS || funnel->step_count > FUNNEL_MAX_STEPS)
        return FAIL(problem, "expected a list of %d to %d steps", FUNNEL_MIN_STEPS,
                    FUNNEL_MAX_STEPS);
    for (size_t i = 0; i < funnel->step_count; i++) {
        if (!funnel_read_step(schema, &funnel->steps[i], json_array_get(steps, i), problem)) {
            problem_locate(problem, "step %zu", i + 1);
            return false;
        }
    }
    if (!funnel_write_definition(funnel))
        return FAIL(problem, "out of memory");
    for (const struct funnel *earlier = schema->funnels; earlier < funnel; earlier++)
        if (strcmp(earlier->definition, funnel->definition) == 0)
            return FAIL(problem, "it has the same steps as %s", earlier->name.data);
    return true;
}

bool funnel_read_all(struct schema *schema, json_t *funnels, struct problem *problem)
{
    const char *name;
    json_t *steps;

    if (!json_is_object(funnels) || json_object_size(funnels) > FUNNEL_MAX_COUNT)
        return FAIL(problem, "expected an object with at most %d funnels", FUNNEL_MAX_COUNT);
    schema->funnels = calloc(json_object_size(funnels) + 1, sizeof *schema->funnels);
    if (!schema->funnels)
        return FAIL(problem, "out of memory");
    json_object_foreach(funnels, name, steps) {
        struct funnel *funnel = &schema->funnels[schema->funnel_count++];
        funnel->name = text_from(name);
        if (!read_funnel(schema, funnel, steps, problem))
            return schema_json_at(problem, name);
    }
    return true;
}

void funnel_free_all(struct schema *schema)
{
    for (size_t i = 0; i < schema->funnel_count; i++)
        free(schema->funnels[i].definition);
    free(schema->funnels);
}
