#include "local/app_start.h"

#include <stdlib.h>
#include <unistd.h>

#define LAUNCH_MODE "launch_mode"

static bool is_set(const char *variable)
{
    return text_from(getenv(variable)).length > 0;
}

/* Recognises Docker, Podman, systemd-nspawn, LXC and Kubernetes. */
static bool is_in_container(void)
{
    return access("/.dockerenv", F_OK) == 0 || access("/run/.containerenv", F_OK) == 0 ||
           access("/run/systemd/container", F_OK) == 0 || is_set("container") ||
           is_set("KUBERNETES_SERVICE_HOST");
}

static const char *deployment_mode(const struct settings *settings)
{
    if (settings->tt_metal_home[0])
        return "tt_metal_home";
    return is_in_container() ? "container" : "local_upload";
}

/* Empty for a field that we do not know. */
static struct text observe(struct text field, const struct settings *settings)
{
    const char *known[][2] = {
        {"version", settings->app_version},
        {"deployment_mode", deployment_mode(settings)},
        {LAUNCH_MODE, settings->app_launch_mode},
        {"os", "linux"}, /* the pool runs nowhere else */
        {"python_version", settings->app_python_version},
    };

    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (text_equals(field, text_from(known[i][0])))
            return text_from(known[i][1]);
    return TEXT("");
}

static struct text fit(const struct schema_field *field, struct text value)
{
    if (field->shape != SHAPE_NONE)
        return schema_fits_shape(field->shape, value) ? value : TEXT(SCHEMA_UNKNOWN_VALUE);
    for (size_t i = 0; i < field->value_count && !schema_find_value(field, value); i++)
        if (text_equals_any_case(value, field->values[i].name))
            return field->values[i].name;
    return value;
}

static enum app_start_result refuse(const struct schema_field *field, struct problem *problem)
{
    char storage[sizeof problem->text];
    struct buffer choices = BUFFER_OVER(storage);

    if (!text_equals(field->name, TEXT(LAUNCH_MODE))) {
        problem_set(problem, "the schema allows no value that the pool has for the field %s",
                    field->name.data);
        return APP_START_MISMATCH;
    }
    for (size_t i = 0; i < field->value_count; i++)
        if (!field->values[i].retired)
            buffer_printf(&choices, "%s %s", choices.length > 0 ? "," : "",
                          field->values[i].name.data);
    problem_set(problem, "USAGE_APP_LAUNCH_MODE must be one of:%.*s",
                TEXT_ARGS(buffer_text(&choices)));
    return APP_START_BAD_SETTING;
}

enum app_start_result app_start_write(struct buffer *line, const struct line_stamp *stamp,
                                      const struct settings *settings, const struct schema *schema,
                                      struct problem *problem)
{
    struct event event;

    if (event_begin(&event, schema, TEXT("app_start"), SOURCE_LOCAL_PROCESS) != EVENT_OK)
        return APP_START_UNDECLARED;
    for (size_t i = 0; i < event.type->field_count; i++) {
        const struct schema_field *field = &event.type->fields[i];
        struct text value = observe(field->name, settings);
        if (event_set(&event, field->name,
                      fit(field, value.length > 0 ? value : field->default_value)) != EVENT_OK)
            return refuse(field, problem);
    }
    line_write(line, stamp, &event);
    return APP_START_OK;
}
