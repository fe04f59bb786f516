#include "events/schema_file.h"

#include <fcntl.h>
#include <stdlib.h>

#include "events/buckets.h"
#include "events/feature.h"
#include "events/funnel.h"
#include "events/role.h"
#include "events/schema_json.h"

static bool has_word(const json_t *object, const char *key, const char *word)
{
    return text_equals_any_case(text_trim(schema_json_text(object, key)), text_from(word));
}

static bool read_description(const json_t *object, struct text *text, struct problem *problem)
{
    const json_t *value = json_object_get(object, "description");

    *text = text_from(json_string_value(value));
    return !value || json_is_string(value) || FAIL(problem, "description: expected a string");
}

static bool read_flag(const json_t *object, const char *key, bool *flag, struct problem *problem)
{
    const json_t *value = json_object_get(object, key);

    *flag = json_is_true(value);
    return !value || json_is_boolean(value) || FAIL(problem, "%s: expected true or false", key);
}

/* What read_renamed needs to know about one kind of name: of events, of fields or of values. */
struct naming {
    const char *kind;
    bool (*is_well_formed)(struct text name);
    bool (*is_in_use)(const void *owner, struct text name);
};

static bool has_event(const void *schema, struct text name)
{
    return schema_find_event(schema, name) != NULL;
}

static bool has_field(const void *event, struct text name)
{
    return schema_find_field(event, name) != NULL;
}

static bool has_value(const void *field, struct text name)
{
    return schema_find_value(field, name) != NULL;
}

static bool is_field_name(struct text name)
{
    return schema_is_name(name) && !schema_is_reserved(name);
}

static const struct naming event_names = {"event", schema_is_name, has_event};
static const struct naming field_names = {"field", is_field_name, has_field};
static const struct naming value_names = {"value", schema_is_value, has_value};

static bool read_renamed(json_t **renamed, const json_t *object, const struct naming *naming,
                         const void *owner, struct problem *problem)
{
    const char *old;
    json_t *target;

    *renamed = json_object_get(object, "renamed");
    if (*renamed && (!json_is_object(*renamed) || json_object_size(*renamed) > SCHEMA_MAX_RENAMES))
        return FAIL(problem, "renamed: expected at most %d names, as in {\"old\": \"new\"}",
                    SCHEMA_MAX_RENAMES);
    json_object_foreach(*renamed, old, target) {
        if (!naming->is_well_formed(text_from(old)))
            return FAIL(problem, "renamed: no %s can have been called \"%.80s\"", naming->kind,
                        old);
        if (naming->is_in_use(owner, text_from(old)))
            return FAIL(problem, "renamed: the %s \"%s\" is still listed; remove it there",
                        naming->kind, old);
        if (!json_is_string(target) ||
            !naming->is_in_use(owner, schema_current_name(*renamed, text_from(old))))
            return FAIL(problem, "renamed: \"%s\" does not lead to a listed %s", old, naming->kind);
    }
    return true;
}

static bool read_values(struct schema_field *field, const json_t *list, struct problem *problem)
{
    size_t count = json_array_size(list);

    if (count == 0 || count > SCHEMA_MAX_VALUES)
        return FAIL(problem, "expected a list of 1 to %d strings", SCHEMA_MAX_VALUES);
    field->values = calloc(count, sizeof *field->values);
    if (!field->values)
        return FAIL(problem, "out of memory");
    for (size_t i = 0; i < count; i++) {
        struct text name = text_from(json_string_value(json_array_get(list, i)));
        if (!schema_is_value(name))
            return FAIL(problem,
                        "item %zu (\"%.80s\") must be a string that matches [A-Za-z0-9._:+-]+ and "
                        "has at most %d bytes",
                        i + 1, name.data, SCHEMA_MAX_VALUE_BYTES);
        if (schema_find_value(field, name))
            return FAIL(problem, "\"%s\" is listed twice", name.data);
        field->values[field->value_count++].name = name;
    }
    return true;
}

/* Sets the flag at `offset` in each value that the list under `key` names. */
static bool mark_values(struct schema_field *field, const json_t *object, const char *key,
                        size_t offset, struct problem *problem)
{
    const json_t *list = json_object_get(object, key);

    if (list && !json_is_array(list))
        return FAIL(problem, "%s: expected a list of the field's values", key);
    for (size_t i = 0; i < json_array_size(list); i++) {
        struct text name = text_from(json_string_value(json_array_get(list, i)));
        const struct schema_value *value = schema_find_value(field, name);
        if (!value)
            return FAIL(problem, "%s: \"%.80s\" is not among the field's values", key, name.data);
        *(bool *)((char *)&field->values[value - field->values] + offset) = true;
    }
    return true;
}

static bool read_shape(struct schema_field *field, const json_t *object, enum schema_origin origin,
                       struct problem *problem)
{
    if (origin == ORIGIN_CLIENT)
        return FAIL(problem,
                    "a client event cannot have a shape; give the field values or buckets");
    for (field->shape = SHAPE_RELEASE; field->shape <= SHAPE_MAJOR_MINOR; field->shape++)
        if (has_word(object, "shape", schema_shape_name(field->shape)))
            return true;
    return FAIL(problem, "shape: expected release or major_minor; no field can be free text");
}

/* Reads whichever of values, buckets and shape the field has. */
static bool read_allowed_values(struct schema_field *field, const json_t *object,
                                enum schema_origin origin, struct problem *problem)
{
    const json_t *values = json_object_get(object, "values");
    bool has_buckets = json_object_get(object, "buckets") != NULL;
    bool has_shape = json_object_get(object, "shape") != NULL;

    if ((values != NULL) + has_buckets + has_shape != 1)
        return FAIL(problem,
                    "expected either values, buckets or a shape; no field can be free text");
    if (has_buckets)
        return buckets_read(field, object, problem);
    if (json_object_get(object, "unit"))
        return FAIL(problem, "unit: only a field with buckets has one");
    if (has_shape)
        return read_shape(field, object, origin, problem);
    return read_values(field, values, problem) || schema_json_at(problem, "values");
}

/* Any event that lacks the field is written with the default, so every site must allow it. */
static bool read_default(struct schema_field *field, const json_t *object, struct problem *problem)
{
    const json_t *given = json_object_get(object, "default");
    struct text name = text_from(json_string_value(given));
    const struct schema_value *value = schema_find_value(field, name);

    if (given && !json_is_string(given))
        return FAIL(problem, "default: expected one of the field's values, as a string");
    if (given && !value && !schema_fits_shape(field->shape, name))
        return FAIL(problem, "default: \"%.80s\" is not among the field's values%s", name.data,
                    field->value_count > 0 && !field->buckets ? "; list it there too"
                                                              : "; \"unknown\" is");
    if (value && (value->retired || value->local_only))
        return FAIL(problem, "default: \"%s\" cannot also be retired or local only", name.data);
    field->default_value = value ? value->name : name;
    return true;
}

static bool read_field(struct schema_field *field, json_t *object, enum schema_origin origin,
                       struct problem *problem)
{
    if (!schema_is_name(field->name))
        return FAIL(problem, SCHEMA_JSON_NAME_RULE);
    if (schema_is_reserved(field->name))
        return FAIL(problem, "this name is reserved; give the field another");
    return schema_json_check_object(
               object,
               "values, buckets, unit, shape, default, retired, local_only, renamed, description",
               problem) &&
           read_description(object, &field->description, problem) &&
           read_allowed_values(field, object, origin, problem) &&
           mark_values(field, object, "retired", offsetof(struct schema_value, retired), problem) &&
           mark_values(field, object, "local_only", offsetof(struct schema_value, local_only),
                       problem) &&
           read_default(field, object, problem) &&
           read_renamed(&field->renamed, object, &value_names, field, problem);
}

static bool read_fields(struct schema_event *event, json_t *fields, struct problem *problem)
{
    const char *name;
    json_t *object;

    if (!json_is_object(fields) || json_object_size(fields) > SCHEMA_MAX_FIELDS)
        return FAIL(problem, "fields: expected an object with at most %d fields, or {}",
                    SCHEMA_MAX_FIELDS);
    event->fields = calloc(json_object_size(fields) + 1, sizeof *event->fields);
    if (!event->fields)
        return FAIL(problem, "out of memory");
    json_object_foreach(fields, name, object) {
        struct schema_field *field = &event->fields[event->field_count++];
        field->name = text_from(name);
        if (!read_field(field, object, event->origin, problem)) {
            problem_locate(problem, "fields.%.80s", name);
            return false;
        }
    }
    return true;
}

static bool read_event(struct schema_event *event, json_t *object, struct problem *problem)
{
    if (!schema_is_name(event->name))
        return FAIL(problem, SCHEMA_JSON_NAME_RULE);
    if (!schema_json_check_object(
            object, "origin, fields, description, export, local_only, renamed", problem))
        return false;
    event->origin = has_word(object, "origin", "server") ? ORIGIN_SERVER : ORIGIN_CLIENT;
    if (!has_word(object, "origin", schema_origin_name(event->origin)))
        return FAIL(problem, "origin: expected client or server");
    return read_description(object, &event->description, problem) &&
           read_flag(object, "export", &event->exported, problem) &&
           read_flag(object, "local_only", &event->local_only, problem) &&
           read_fields(event, json_object_get(object, "fields"), problem) &&
           read_renamed(&event->renamed, object, &field_names, event, problem);
}

static bool read_events(struct schema *schema, json_t *events, struct problem *problem)
{
    size_t count = json_object_size(events);
    const char *name;
    json_t *object;

    if (count == 0 || count > SCHEMA_MAX_EVENTS)
        return FAIL(problem, "events: expected an object with 1 to %d events", SCHEMA_MAX_EVENTS);
    schema->events = calloc(count, sizeof *schema->events);
    if (!schema->events)
        return FAIL(problem, "out of memory");
    json_object_foreach(events, name, object) {
        struct schema_event *event = &schema->events[schema->event_count++];
        event->name = text_from(name);
        if (!read_event(event, object, problem)) {
            problem_locate(problem, "events.%.80s", name);
            return false;
        }
    }
    return true;
}

static bool read_report(struct schema *schema, json_t *report, struct problem *problem)
{
    json_t *views = json_object_get(report, "views");
    json_t *loads = json_object_get(report, "loads");
    json_t *funnels = json_object_get(report, "funnels");
    json_t *features = json_object_get(report, "features");

    return schema_json_check_object(report, "views, loads, funnels, features", problem) &&
           (!views || role_read_views(schema, views, problem) ||
            schema_json_at(problem, "views")) &&
           (!loads || role_read_loads(schema, loads, problem) ||
            schema_json_at(problem, "loads")) &&
           (!funnels || funnel_read_all(schema, funnels, problem) ||
            schema_json_at(problem, "funnels")) &&
           (!features || feature_read_all(schema, features, problem) ||
            schema_json_at(problem, "features"));
}

static bool read_document(struct schema *schema, json_t *document, struct problem *problem)
{
    json_t *report = json_object_get(document, "report");
    struct text description;

    if (!schema_json_check_object(
            document, "schema_version, service, events, renamed, report, description", problem) ||
        !read_description(document, &description, problem))
        return false;
    if (json_number_value(json_object_get(document, "schema_version")) != SCHEMA_VERSION)
        return FAIL(problem, "schema_version: expected the number %d", SCHEMA_VERSION);
    schema->service = schema_json_text(document, "service");
    if (!schema_is_service(schema->service))
        return FAIL(problem, "service: expected " SCHEMA_SERVICE_RULE);
    return read_events(schema, json_object_get(document, "events"), problem) &&
           read_renamed(&schema->renamed, document, &event_names, schema, problem) &&
           (!report || read_report(schema, report, problem) || schema_json_at(problem, "report"));
}

bool schema_file_parse(struct schema *schema, struct text source, struct problem *problem)
{
    json_error_t error;

    *schema = (struct schema){0};
    source = text_without_bom(source);
    if (memchr(source.data, '\0', source.length))
        return FAIL(problem, "it holds a NUL byte, as UTF-16 does; save it as UTF-8");
    schema->document = json_loadb(source.data, source.length, JSON_REJECT_DUPLICATES, &error);
    if (!schema->document)
        return FAIL(problem, "line %d, column %d: %s", error.line, error.column, error.text);
    if (!read_document(schema, schema->document, problem)) {
        schema_free(schema);
        return false;
    }
    return true;
}

bool schema_file_read(struct file_content *content, const char *path, struct problem *problem)
{
    int error = file_read(AT_FDCWD, path, 0, SCHEMA_FILE_MAX_BYTES, content);

    return !error || FAIL(problem, "cannot read it: %s", strerror(error));
}

bool schema_file_load(struct schema *schema, const char *path, struct problem *problem)
{
    struct file_content content;

    *schema = (struct schema){0};
    bool loaded = schema_file_read(&content, path, problem) &&
                  schema_file_parse(schema, file_content_text(&content), problem);
    file_content_free(&content);
    if (!loaded)
        problem_locate(problem, "schema %s", path);
    return loaded;
}

void schema_free(struct schema *schema)
{
    for (size_t i = 0; i < schema->event_count; i++) {
        for (size_t j = 0; j < schema->events[i].field_count; j++) {
            free(schema->events[i].fields[j].values);
            free(schema->events[i].fields[j].buckets);
        }
        free(schema->events[i].fields);
    }
    free(schema->events);
    funnel_free_all(schema);
    free(schema->features);
    json_decref(schema->document);
    *schema = (struct schema){0};
}
