#include "schema/schema_import.h"

#include "base/diag.h"
#include "base/json_scan.h"
#include "base/problem.h"

/* The schema's text is copied in order. `copied` is how far that has got, between additions. */
struct merge {
    FILE *out;
    const char *copied;
    struct schema_import counts;
};

/* The source of a member's value. The schema was parsed, so the members that it needs exist. */
static struct text find_member(struct text object, struct text name)
{
    struct json_scan scan = json_scan_start(object);
    char scratch[JSON_SCAN_STRING_BYTES];
    struct text key;

    for (bool entered = json_scan_enter(&scan, '{');
         entered && json_scan_next_member(&scan, &key);) {
        struct text value = json_scan_take(&scan);
        if (text_equals(json_scan_string(key, scratch), name))
            return value;
    }
    return TEXT("");
}

static void copy_up_to(struct merge *merge, const char *end)
{
    fwrite(merge->copied, 1, (size_t)(end - merge->copied), merge->out);
    merge->copied = end;
}

/*
 * Copies up to the end of a list or object of the source, and writes the comma for one more item.
 * To keep the layout it then writes the whitespace that the first item has, which it also returns.
 */
static struct text begin_item(struct merge *merge, struct text container)
{
    struct text inside = {container.data + 1, container.length - 2};
    struct text items = text_trim(inside);
    const char *end = items.length > 0 ? items.data + items.length : inside.data;

    if (items.length == 0 && merge->copied < end) {
        copy_up_to(merge, end);
        return TEXT("");
    }
    struct text space = items.length > 0 && items.data > inside.data
                            ? text_between(inside.data, items.data)
                            : TEXT(" ");
    copy_up_to(merge, end);
    fprintf(merge->out, ",%.*s", TEXT_ARGS(space));
    return space;
}

/*
 * Gives the page's names their present form, as a page may be older than a rename. `owner` is the
 * object of the schema that has the `renamed`.
 */
static void apply_renames(json_t *listed, const json_t *owner)
{
    json_t *renamed = json_object_get(owner, "renamed");
    const char *old;
    json_t *unused;

    json_object_foreach(renamed, old, unused) {
        const char *name = schema_current_name(renamed, text_from(old)).data;
        json_t *kept = json_object_get(listed, name);
        json_t *moved = json_object_get(listed, old);
        int error = 0;

        if (moved && !kept)
            error = json_object_set(listed, name, moved);
        else if (json_is_object(moved) && json_is_object(kept))
            error = json_object_update_recursive(kept, moved);
        if (error)
            diag_warning("cannot join the page's %s to %s", old, name);
        json_object_del(listed, old);
    }
}

static void note_missing(struct merge *merge, const char *place)
{
    merge->counts.missing++;
    diag_info("no longer on the page, and kept: %s", place);
}

static void leave_out(struct merge *merge, const char *place, const char *reason)
{
    merge->counts.left_out++;
    diag_info("left out %s: %s", place, reason);
}

/* event.field=value, as `schema diff` writes it. `value` may be NULL. */
struct place {
    char text[2 * SCHEMA_MAX_NAME_BYTES + 2 * SCHEMA_MAX_VALUE_BYTES];
};

static struct place place_of(const struct schema_event *event, const char *field, const char *value)
{
    struct place place;

    snprintf(place.text, sizeof place.text, "%s.%s%s%s", event->name.data, field, value ? "=" : "",
             value ? value : "");
    return place;
}

static void merge_values(struct merge *merge, const struct schema_event *event,
                         const struct schema_field *field, struct text list, json_t *listed)
{
    const char *name;
    json_t *unused;

    json_object_foreach(listed, name, unused) {
        const struct schema_value *known = schema_find_value(field, text_from(name));
        struct place place = place_of(event, field->name.data, name);

        if (known && known->retired) {
            leave_out(merge, place.text, "the schema has retired it");
        } else if (!schema_is_value(text_from(name))) {
            leave_out(merge, place.text, "a schema cannot hold such a value");
        } else if (!known) {
            begin_item(merge, list);
            fprintf(merge->out, "\"%s\"", name);
            merge->counts.added++;
            merge->counts.widening += event->exported;
            diag_info("added %s%s", place.text, event->exported ? " [widens the export]" : "");
        }
    }
    for (size_t i = 0; i < field->value_count; i++) {
        name = field->values[i].name.data;
        if (!field->values[i].retired && !json_object_get(listed, name) &&
            !text_equals(field->values[i].name, field->default_value))
            note_missing(merge, place_of(event, field->name.data, name).text);
    }
}

static bool check_new_field(const char *field, json_t *values, struct problem *problem)
{
    const char *value;
    json_t *unused;

    if (!schema_is_name(text_from(field)) || schema_is_reserved(text_from(field)))
        return FAIL(problem, "a field cannot be named %s", field);
    if (json_is_null(values))
        return FAIL(problem, "the page has no plain list of the values of %s", field);
    json_object_foreach(values, value, unused) {
        if (!schema_is_value(text_from(value)))
            return FAIL(problem, "a schema cannot hold the value %s of %s", value, field);
    }
    return true;
}

static void write_field(FILE *out, const char *field, json_t *values, bool has_default)
{
    const char *value, *joint = "";
    json_t *unused;

    fprintf(out, "\"%s\": {\"values\": [", field);
    json_object_foreach(values, value, unused) {
        fprintf(out, "%s\"%s\"", joint, value);
        joint = ", ";
    }
    if (has_default && !json_object_get(values, SCHEMA_UNKNOWN_VALUE))
        fprintf(out, "%s\"" SCHEMA_UNKNOWN_VALUE "\"", joint);
    fputs(has_default ? "], \"default\": \"" SCHEMA_UNKNOWN_VALUE "\"}" : "]}", out);
}

/* The default keeps the event's stored lines counting. */
static void add_field(struct merge *merge, const struct schema_event *event, struct text fields,
                      const char *name, json_t *values)
{
    struct place place = place_of(event, name, NULL);
    struct problem problem;

    if (!check_new_field(name, values, &problem)) {
        leave_out(merge, place.text, problem.text);
        return;
    }
    begin_item(merge, fields);
    write_field(merge->out, name, values, true);
    merge->counts.added++;
    merge->counts.widening += event->exported ? json_object_size(values) : 0;
    diag_info("added %s, with the default " SCHEMA_UNKNOWN_VALUE "%s", place.text,
              event->exported ? " [widens the export]" : "");
}

static void merge_event(struct merge *merge, const struct schema_event *event, struct text source,
                        const json_t *object, json_t *listed)
{
    struct text fields = find_member(source, TEXT("fields"));
    const char *name;
    json_t *values;

    apply_renames(listed, object);
    for (size_t i = 0; i < event->field_count; i++) {
        const struct schema_field *field = &event->fields[i];
        struct place place = place_of(event, field->name.data, NULL);
        bool is_list = field->shape == SHAPE_NONE && !field->buckets;

        values = json_object_get(listed, field->name.data);
        if (!values) {
            note_missing(merge, place.text);
        } else if (is_list && json_is_null(values)) {
            leave_out(merge, place.text, "the page has no plain list of its values");
        } else if (is_list) {
            apply_renames(values,
                          json_object_get(json_object_get(object, "fields"), field->name.data));
            merge_values(merge, event, field,
                         find_member(find_member(fields, field->name), TEXT("values")), values);
        }
    }
    json_object_foreach(listed, name, values) {
        if (!schema_find_field(event, text_from(name)))
            add_field(merge, event, fields, name, values);
    }
}

/* Part of an event would be of no use: a post with a field that the schema lacks is refused. */
static bool check_new_event(const char *event, json_t *fields, struct problem *problem)
{
    const char *field;
    json_t *values;

    if (!schema_is_name(text_from(event)))
        return FAIL(problem, "a schema cannot hold such a name");
    json_object_foreach(fields, field, values) {
        if (!check_new_field(field, values, problem))
            return false;
    }
    return true;
}

static void write_fields(FILE *out, json_t *fields, struct text space)
{
    const char *field;
    json_t *values;
    size_t count = 0;

    json_object_foreach(fields, field, values) {
        fprintf(out, "%s%.*s    ", count++ > 0 ? "," : "", TEXT_ARGS(space));
        write_field(out, field, values, false);
    }
    if (count > 0)
        fprintf(out, "%.*s  ", TEXT_ARGS(space));
}

static void add_event(struct merge *merge, struct text events, const char *name, json_t *fields)
{
    struct problem problem;

    if (!check_new_event(name, fields, &problem)) {
        leave_out(merge, name, problem.text);
        return;
    }
    struct text space = begin_item(merge, events);
    fprintf(merge->out, "\"%s\": {%.*s  \"origin\": \"client\",%.*s  \"fields\": {", name,
            TEXT_ARGS(space), TEXT_ARGS(space));
    write_fields(merge->out, fields, space);
    fprintf(merge->out, "}%.*s}", TEXT_ARGS(space));
    merge->counts.added++;
    diag_info("added %s, as a client event that is not exported", name);
}

struct schema_import schema_import_print(FILE *out, struct text source, const struct schema *schema,
                                         json_t *page)
{
    source = text_without_bom(source);
    struct merge merge = {.out = out, .copied = source.data};
    struct text events = find_member(source, TEXT("events"));
    const json_t *objects = json_object_get(schema->document, "events");
    const char *name;
    json_t *listed;

    apply_renames(page, schema->document);
    /* A schema has its events and their fields in the order of its source. */
    for (size_t i = 0; i < schema->event_count; i++) {
        const struct schema_event *event = &schema->events[i];

        listed = json_object_get(page, event->name.data);
        if (listed)
            merge_event(&merge, event, find_member(events, event->name),
                        json_object_get(objects, event->name.data), listed);
        else
            note_missing(&merge, event->name.data);
    }
    json_object_foreach(page, name, listed) {
        if (!schema_find_event(schema, text_from(name)))
            add_event(&merge, events, name, listed);
    }
    copy_up_to(&merge, source.data + source.length);
    return merge.counts;
}
