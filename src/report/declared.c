#include "report/declared.h"

#include "base/json_build.h"
#include "events/buckets.h"
#include "events/feature.h"

static const char *string_or_null(struct text text)
{
    return text.length > 0 ? text.data : NULL;
}

static json_t *describe_field(const struct schema_field *field)
{
    const struct buckets *buckets = field->buckets;
    json_t *values = field->shape == SHAPE_NONE ? json_array() : json_null();
    json_t *bounds = buckets ? json_array() : json_null();

    for (size_t i = 0; i < field->value_count; i++)
        values = json_build_append(values, json_string(field->values[i].name.data));
    for (size_t i = 0; buckets && i < buckets->bound_count; i++)
        bounds = json_build_append(bounds, json_integer((json_int_t)buckets->bounds[i]));
    return json_pack("{ss ss? so ss? so ss?}", "name", field->name.data, "description",
                     field->description.data, "values", values, "default",
                     string_or_null(field->default_value), "buckets", bounds, "unit",
                     buckets ? string_or_null(buckets->unit) : NULL);
}

json_t *declared_fields(const struct schema_event *event)
{
    json_t *fields = json_array();

    for (size_t i = 0; i < event->field_count; i++)
        fields = json_build_append(fields, describe_field(&event->fields[i]));
    return fields;
}

// clang-format off
json_t *declared_views(const struct schema_roles *roles)
{
    if (!roles->view_opened.event)
        return json_null();
    return json_pack("{ss ss? ss}",
        "opened", roles->view_opened.event->name.data,
        "engaged", roles->view_engaged.event ? roles->view_engaged.event->name.data : NULL,
        "field", roles->view_opened.field->name.data);
}

json_t *declared_loads(const struct schema_roles *roles)
{
    if (!roles->loaded_kind.event)
        return json_null();
    return json_pack("{ss ss ss ss ss}",
        "loaded", roles->loaded_kind.event->name.data,
        "failed", roles->failed_kind.event->name.data,
        "kind", roles->loaded_kind.field->name.data,
        "source", roles->loaded_source.field->name.data,
        "reason", roles->failed_reason.field->name.data);
}
// clang-format on

static json_t *describe_funnel_step(const struct funnel_step *step)
{
    json_t *fields = json_object();

    for (size_t i = 0; i < step->event->field_count; i++) {
        if (step->values[i] && json_object_set_new(fields, step->event->fields[i].name.data,
                                                   json_deep_copy(step->values[i])) != 0) {
            json_decref(fields);
            return NULL;
        }
    }
    return json_pack("{ss so}", "event", step->event->name.data, "fields", fields);
}

json_t *declared_funnels(const struct schema *schema)
{
    json_t *funnels = json_array();

    for (size_t i = 0; i < schema->funnel_count; i++) {
        const struct funnel *funnel = &schema->funnels[i];
        json_t *steps = json_array();

        for (size_t step = 0; step < funnel->step_count; step++)
            steps = json_build_append(steps, describe_funnel_step(&funnel->steps[step]));
        funnels = json_build_append(
            funnels, json_pack("{ss so}", "name", funnel->name.data, "steps", steps));
    }
    return funnels;
}

json_t *declared_features(const struct schema *schema)
{
    json_t *features = json_array();

    for (size_t i = 0; i < schema->feature_count; i++) {
        const struct feature *feature = &schema->features[i];
        json_t *against =
            feature->against.event ? describe_funnel_step(&feature->against) : json_null();

        features = json_build_append(
            features, json_pack("{ss so}", "event", feature->event->name.data, "against", against));
    }
    return features;
}
