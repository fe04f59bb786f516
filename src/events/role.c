#include "events/role.h"

#include "events/schema_json.h"

static bool read_role(const struct schema *schema, struct schema_role *role, const json_t *object,
                      const char *event_key, const char *field_key, struct problem *problem)
{
    struct text event = schema_json_text(object, event_key);
    struct text field = schema_json_text(object, field_key);

    if (event.length == 0 || field.length == 0)
        return FAIL(problem, "%s: expected the name of %s", event.length ? field_key : event_key,
                    event.length ? "a field" : "an event");
    role->event = schema_find_event(schema, event);
    if (!role->event)
        return FAIL(problem, "%s: \"%.80s\" is not an event of this schema", event_key, event.data);
    role->field = schema_find_field(role->event, field);
    if (!role->field || role->field->shape != SHAPE_NONE)
        return FAIL(problem, "%s: %s has no field \"%.80s\" with a list of values", field_key,
                    event.data, field.data);
    return true;
}

bool role_read_views(struct schema *schema, json_t *views, struct problem *problem)
{
    struct schema_roles *roles = &schema->roles;
    const json_t *engaged = json_object_get(views, "engaged");

    return schema_json_check_object(views, "opened, engaged, field", problem) &&
           read_role(schema, &roles->view_opened, views, "opened", "field", problem) &&
           (!engaged || json_is_null(engaged) ||
            read_role(schema, &roles->view_engaged, views, "engaged", "field", problem));
}

bool role_read_loads(struct schema *schema, json_t *loads, struct problem *problem)
{
    struct schema_roles *roles = &schema->roles;

    return schema_json_check_object(loads, "loaded, failed, kind, source, reason", problem) &&
           read_role(schema, &roles->loaded_kind, loads, "loaded", "kind", problem) &&
           read_role(schema, &roles->loaded_source, loads, "loaded", "source", problem) &&
           read_role(schema, &roles->failed_kind, loads, "failed", "kind", problem) &&
           read_role(schema, &roles->failed_reason, loads, "failed", "reason", problem);
}
