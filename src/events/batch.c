#include "events/batch.h"

#include "base/json_scan.h"

static bool split_event(struct text item, struct text *name, struct text *details)
{
    char scratch[JSON_SCAN_STRING_BYTES];
    struct text members;
    struct text object = TEXT("{}");

    if (!json_scan_enter(item, '{', &members))
        return false;
    for (struct text key, value; json_scan_member(&members, &key, &value);) {
        key = json_scan_string(key, scratch);
        if (text_equals(key, TEXT("event")))
            *name = value;
        else if (text_equals(key, TEXT("details")))
            object = value;
        else
            return false;
    }
    return name->data && name->data[0] == '"' && json_scan_enter(object, '{', details);
}

/* A client event has no field with a shape, so it keeps no pointer into `scratch`. */
static enum event_fault read_details(struct event *event, struct text members)
{
    const struct schema_event *type = event->type;
    char scratch[JSON_SCAN_STRING_BYTES];
    struct text values[SCHEMA_MAX_FIELDS];
    enum event_fault fault = EVENT_OK;

    memset(values, 0, type->field_count * sizeof values[0]);
    for (struct text key, value; json_scan_member(&members, &key, &value);) {
        const struct schema_field *field = schema_find_field(type, json_scan_string(key, scratch));
        if (!field)
            return EVENT_UNKNOWN_FIELD;
        values[field - type->fields] = value;
    }
    for (size_t i = 0; i < type->field_count && !fault; i++)
        if (values[i].data)
            fault = event_set(event, type->fields[i].name, json_scan_string(values[i], scratch));
    return fault ? fault : event_finish(event);
}

static enum batch_fault read_event(struct batch_reader *reader, struct text item)
{
    char scratch[JSON_SCAN_STRING_BYTES];
    struct text name = {0};
    struct text details;
    struct event event;

    if (!split_event(item, &name, &details))
        return BATCH_NOT_AN_EVENT;
    reader->event_fault =
        event_begin(&event, reader->schema, json_scan_string(name, scratch), reader->source);
    if (!reader->event_fault)
        reader->event_fault = read_details(&event, details);
    if (reader->event_fault)
        return BATCH_OUTSIDE_SCHEMA;
    line_write(&reader->lines, reader->stamp, &event);
    return BATCH_OK;
}

enum batch_fault batch_read(struct batch_reader *reader, struct text body)
{
    struct text document, members, items;
    enum batch_fault fault = BATCH_OK;
    size_t count = 0;

    if (!json_scan_document(text_without_bom(body), &document))
        return BATCH_NOT_JSON;
    if (!json_scan_enter(document, '{', &members) ||
        !json_scan_enter(json_scan_find(members, TEXT("events")), '[', &items))
        return BATCH_NOT_A_BATCH;
    for (struct text item; json_scan_element(&items, &item); count++)
        if (!fault && count < BATCH_MAX_EVENTS)
            fault = read_event(reader, item);
    return count == 0 || count > BATCH_MAX_EVENTS || reader->lines.overflowed ? BATCH_NOT_A_BATCH
                                                                              : fault;
}
