#include "events/feature.h"

#include <stdlib.h>

#include "events/schema_json.h"

static bool read_against(const struct schema *schema, struct feature *feature, json_t *against,
                         struct problem *problem)
{
    if (json_is_null(against))
        return true;
    if (!json_is_object(against))
        return FAIL(problem, "expected null, or a step such as {\"event\": \"view_opened\"}");
    return funnel_read_step(schema, &feature->against, against, problem);
}

bool feature_read_all(struct schema *schema, json_t *features, struct problem *problem)
{
    const char *name;
    json_t *against;

    if (!json_is_object(features))
        return FAIL(problem, "expected an object, such as {\"file_saved\": null}");
    schema->features = calloc(json_object_size(features) + 1, sizeof *schema->features);
    if (!schema->features)
        return FAIL(problem, "out of memory");
    json_object_foreach(features, name, against) {
        struct feature *feature = &schema->features[schema->feature_count++];
        feature->event = schema_find_event(schema, text_from(name));
        if (!feature->event)
            return FAIL(problem, "\"%.80s\" is not an event of this schema", name);
        if (!read_against(schema, feature, against, problem))
            return schema_json_at(problem, name);
    }
    return true;
}
