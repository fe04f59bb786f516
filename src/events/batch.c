#include "events/batch.h"

#include "base/json_scan.h"

/* Finds an event's name and details. The details are read later, as the name may follow them. */
static bool split_event(struct json_scan *scan, struct text *name, struct text *details)
{
    char scratch[JSON_SCAN_STRING_BYTES];
    bool has_others = false;

    if (!json_scan_enter(scan, '{')) {
        json_scan_take(scan);
        return false;
    }
    for (struct text key; json_scan_next_member(scan, &key);) {
        struct text value = json_scan_take(scan);
        key = json_scan_string(key, scratch);
        if (text_equals(key, TEXT("event")))
            *name = value;
        else if (text_equals(key, TEXT("details")))
            *details = value;
        else
            has_others = true;
    }
    return !has_others && name->data[0] == '"';
}

/* Only a field with buckets takes anything but a string. */
static struct text value_of(const struct schema_field *field, struct text json,
                            char scratch[static JSON_SCAN_STRING_BYTES])
{
    return field->buckets && json.length > 0 && json.data[0] != '"'
               ? json
               : json_scan_string(json, scratch);
}

/*
 * `event` cannot come to point into `scratch`: only the value of a field with a shape is not
 * replaced by the schema's own text, and a client event has no such field.
 */
static enum event_fault read_details(struct event *event, struct json_scan *details,
                                     const struct schema_field **culprit)
{
    const struct schema_event *type = event->type;
    char scratch[JSON_SCAN_STRING_BYTES];
    struct text values[SCHEMA_MAX_FIELDS];
    enum event_fault fault = EVENT_OK;

    memset(values, 0, type->field_count * sizeof values[0]);
    for (struct text key; json_scan_next_member(details, &key);) {
        const struct schema_field *field = event_find_field(event, json_scan_string(key, scratch));
        if (!field)
            return EVENT_UNKNOWN_FIELD;
        values[field - type->fields] = json_scan_take(details);
    }
    for (size_t i = 0; i < type->field_count && !fault; i++) {
        *culprit = &type->fields[i];
        if (values[i].data)
            fault = event_set(event, type->fields[i].name, value_of(*culprit, values[i], scratch));
    }
    if (!fault && (fault = event_finish(event)))
        *culprit = event_missing_field(event);
    return fault;
}

bool batch_may_skip(enum event_fault fault)
{
    return fault == EVENT_UNKNOWN || fault == EVENT_UNKNOWN_FIELD || fault == EVENT_UNKNOWN_VALUE ||
           fault == EVENT_RETIRED_VALUE || fault == EVENT_LOCAL_ONLY || fault == EVENT_BAD_NUMBER;
}

static enum batch_fault read_event(struct batch_reader *reader, struct json_scan *scan)
{
    char scratch[JSON_SCAN_STRING_BYTES];
    struct text name = TEXT("");
    struct text object = TEXT("{}");
    struct event event;

    bool is_event = split_event(scan, &name, &object);
    struct json_scan details = json_scan_start(object);
    if (!is_event || !json_scan_enter(&details, '{'))
        return BATCH_NOT_AN_EVENT;
    name = json_scan_string(name, scratch);
    const struct schema_field *field = NULL;
    enum event_fault fault = event_begin(&event, reader->schema, name, reader->source);
    if (!fault)
        fault = read_details(&event, &details, &field);
    if (!fault) {
        line_write(&reader->lines, reader->stamp, &event);
        return BATCH_OK;
    }
    name = schema_current_name(reader->schema->renamed, name);
    reader->refused[reader->refused_count++] =
        (struct refused_event){fault, schema_find_event(reader->schema, name), field};
    return reader->skips_unknown && batch_may_skip(fault) ? BATCH_OK : BATCH_OUTSIDE_SCHEMA;
}

/* Reads to the end of the list whatever it finds, since a worse fault may follow. */
static enum batch_fault read_events(struct batch_reader *reader, struct json_scan *scan)
{
    enum batch_fault fault = BATCH_OK;
    size_t count = 0;

    reader->lines.length = 0;
    reader->lines.overflowed = false;
    reader->refused_count = 0;
    if (!json_scan_enter(scan, '[')) {
        json_scan_take(scan);
        return BATCH_NOT_A_BATCH;
    }
    for (; json_scan_next_item(scan); count++) {
        if (fault || count >= BATCH_MAX_EVENTS)
            json_scan_take(scan);
        else
            fault = read_event(reader, scan);
    }
    /* If nothing can be written even with skipping, the answer is the same as without skipping. */
    if (reader->refused_count > 0 && (fault || reader->refused_count == count))
        fault = BATCH_OUTSIDE_SCHEMA;
    bool fits = count > 0 && count <= BATCH_MAX_EVENTS && !reader->lines.overflowed;
    return fits ? fault : BATCH_NOT_A_BATCH;
}

enum batch_fault batch_read(struct batch_reader *reader, struct text body)
{
    char scratch[JSON_SCAN_STRING_BYTES];
    struct json_scan scan = json_scan_start(text_without_bom(body));
    enum batch_fault fault = BATCH_NOT_A_BATCH;
    bool is_object = json_scan_enter(&scan, '{');
    bool says_hello = false;

    reader->id = reader->events = TEXT("");
    if (!is_object)
        json_scan_take(&scan);
    for (struct text key; is_object && json_scan_next_member(&scan, &key);) {
        key = json_scan_string(key, scratch);
        if (text_equals(key, TEXT("events"))) {
            const char *start = scan.at;
            fault = read_events(reader, &scan);
            reader->events = text_between(start, scan.at);
        } else if (text_equals(key, TEXT("batch_id"))) {
            reader->id = json_scan_take(&scan);
        } else if (text_equals(key, TEXT("hello"))) {
            says_hello = text_equals(json_scan_take(&scan), TEXT("true"));
        } else {
            json_scan_take(&scan);
        }
    }
    if (says_hello && reader->events.length == 0)
        fault = BATCH_HELLO;
    return json_scan_finish(&scan) ? fault : BATCH_NOT_JSON;
}

/* The first fault that shows the schema to be behind, or else the fault that ended the reading. */
enum event_fault batch_cause(const struct batch_reader *reader)
{
    enum event_fault fault = EVENT_OK;

    for (size_t i = 0; i < reader->refused_count; i++) {
        fault = reader->refused[i].fault;
        if (fault != EVENT_LOCAL_ONLY && fault != EVENT_SERVER_ONLY)
            break;
    }
    return fault;
}
