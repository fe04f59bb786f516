#include "events/event.h"

#include "events/buckets.h"

static bool is_client(enum event_source source)
{
    return source == SOURCE_HOSTED_CLIENT || source == SOURCE_LOCAL_CLIENT;
}

enum event_fault event_begin(struct event *event, const struct schema *schema, struct text name,
                             enum event_source source)
{
    const struct schema_event *type =
        schema_find_event(schema, schema_current_name(schema->renamed, name));

    if (!type)
        return EVENT_UNKNOWN;
    if (type->origin == ORIGIN_SERVER && is_client(source))
        return EVENT_SERVER_ONLY;
    if (type->local_only && source == SOURCE_HOSTED_CLIENT)
        return EVENT_LOCAL_ONLY;
    event->type = type;
    event->source = source;
    memset(event->values, 0, type->field_count * sizeof event->values[0]);
    return EVENT_OK;
}

const struct schema_field *event_find_field(const struct event *event, struct text name)
{
    return schema_find_field(event->type, schema_current_name(event->type->renamed, name));
}

enum event_fault event_set(struct event *event, struct text field, struct text value)
{
    const struct schema_field *definition = event_find_field(event, field);

    if (!definition)
        return EVENT_UNKNOWN_FIELD;
    struct text *slot = &event->values[definition - event->type->fields];
    if (slot->data)
        return EVENT_REPEATED_FIELD;
    const struct schema_value *listed =
        schema_find_value(definition, schema_current_name(definition->renamed, value));
    /* A bucket that the field lacks comes from another version of the schema, as a value would. */
    if (!listed && definition->buckets && event->source != SOURCE_LOG && !buckets_is_name(value)) {
        listed = buckets_find(definition, value);
        if (!listed)
            return EVENT_BAD_NUMBER;
    }
    if (!listed && !schema_fits_shape(definition->shape, value))
        return EVENT_UNKNOWN_VALUE;
    if (listed && listed->retired && event->source != SOURCE_LOG)
        return EVENT_RETIRED_VALUE;
    if (listed && listed->local_only && event->source == SOURCE_HOSTED_CLIENT)
        return EVENT_LOCAL_ONLY;
    *slot = listed ? listed->name : value;
    return EVENT_OK;
}

enum event_fault event_finish(struct event *event)
{
    for (size_t i = 0; i < event->type->field_count; i++) {
        struct text default_value = event->type->fields[i].default_value;
        if (!event->values[i].data && default_value.length == 0)
            return EVENT_MISSING_FIELD;
        if (!event->values[i].data)
            event->values[i] = default_value;
    }
    return EVENT_OK;
}

const struct schema_field *event_missing_field(const struct event *event)
{
    for (size_t i = 0; i < event->type->field_count; i++)
        if (!event->values[i].data)
            return &event->type->fields[i];
    return NULL;
}

int event_compare(const struct event *a, const struct event *b)
{
    int order = (a->type > b->type) - (a->type < b->type);

    for (size_t i = 0; order == 0 && i < a->type->field_count; i++)
        order = schema_compare_values(&a->type->fields[i], a->values[i], b->values[i]);
    return order;
}

const char *event_fault_message(enum event_fault fault)
{
    static const char *const messages[] = {
        [EVENT_OK] = "",
        [EVENT_UNKNOWN] = "expected an event that the schema lists",
        [EVENT_SERVER_ONLY] = "expected a client event, not one that only the server records",
        [EVENT_LOCAL_ONLY] = "expected an event and values that a hosted site records",
        [EVENT_UNKNOWN_FIELD] = "expected only the fields that the schema gives the event",
        [EVENT_REPEATED_FIELD] = "expected each field once",
        [EVENT_MISSING_FIELD] = "expected every field that the schema gives the event",
        [EVENT_UNKNOWN_VALUE] = "expected a value that the schema allows for the field",
        [EVENT_RETIRED_VALUE] = "expected a value that the schema has not retired",
        [EVENT_BAD_NUMBER] = "expected a number that is not negative, or one of the buckets",
    };

    return messages[fault];
}
