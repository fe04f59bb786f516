#include "schema/schema_diff.h"

#include <jansson.h>
#include <stdlib.h>

#include "events/buckets.h"
#include "events/feature.h"
#include "events/funnel_key.h"

enum effect {
    HARMLESS = 0,
    BREAKS = 1,
    WIDENS = 2, /* if the event is exported */
};

/* What is being compared: an event, perhaps one of its fields, and perhaps one of its values. */
struct place {
    FILE *out;
    struct schema_diff *diff;
    bool exported;
    const char *event, *field, *value; /* `field` and `value` may be NULL */
};

static void report(struct place place, unsigned effects, const char *change)
{
    bool breaks = effects & BREAKS;
    bool widens = (effects & WIDENS) && place.exported;

    place.diff->changes++;
    place.diff->breaking += breaks;
    place.diff->widening += widens;
    fputs(place.event, place.out);
    if (place.field)
        fprintf(place.out, ".%s", place.field);
    if (place.value)
        fprintf(place.out, "=%s", place.value);
    fprintf(place.out, ": %s%s%s\n", change, breaks ? " [breaks old lines]" : "",
            widens ? " [widens the export]" : "");
}

static void report_rename(struct place place, struct text older, struct text newer)
{
    char change[sizeof "renamed to " + SCHEMA_MAX_VALUE_BYTES];

    snprintf(change, sizeof change, "renamed to %s", newer.data);
    if (!text_equals(older, newer))
        report(place, HARMLESS, change);
}

/*
 * Checks that the names which the older schema had already renamed keep their meaning, since stored
 * lines may still have them. `name` points to the member of `place` that is to show each.
 */
static void compare_earlier_names(const struct place *place, const char **name, json_t *older,
                                  const json_t *newer)
{
    const json_t *next;

    json_object_foreach(older, *name, next) {
        struct text meant =
            schema_current_name(newer, schema_current_name(older, text_from(*name)));
        if (!text_equals(schema_current_name(newer, text_from(*name)), meant))
            report(*place, BREAKS, "an earlier name lost its meaning; keep it under \"renamed\"");
    }
}

static void compare_local_only(struct place place, bool older, bool newer)
{
    if (older != newer)
        report(place, HARMLESS, newer ? "now local only" : "now recorded on hosted sites too");
}

static void compare_value(struct place place, const struct schema_value *older,
                          const struct schema_value *newer)
{
    if (older->retired != newer->retired)
        report(place, newer->retired ? HARMLESS : WIDENS,
               newer->retired ? "retired" : "no longer retired");
    compare_local_only(place, older->local_only, newer->local_only);
}

static void compare_values(struct place place, const struct schema_field *older,
                           const struct schema_field *newer)
{
    bool is_kept[SCHEMA_MAX_VALUES] = {0};

    for (size_t i = 0; i < older->value_count; i++) {
        struct text name = older->values[i].name;
        const struct schema_value *kept =
            schema_find_value(newer, schema_current_name(newer->renamed, name));
        place.value = name.data;
        if (kept) {
            is_kept[kept - newer->values] = true;
            report_rename(place, name, kept->name);
            compare_value(place, &older->values[i], kept);
        } else if (!schema_fits_shape(newer->shape, name)) {
            report(place, BREAKS, "value removed; keep it and list it under \"retired\"");
        }
    }
    for (size_t i = 0; i < newer->value_count; i++) {
        place.value = newer->values[i].name.data;
        if (!is_kept[i] && !schema_fits_shape(older->shape, newer->values[i].name))
            report(place, WIDENS, "value added");
    }
    compare_earlier_names(&place, &place.value, older->renamed, newer->renamed);
}

static void compare_default(struct place place, const struct schema_field *older,
                            const struct schema_field *newer)
{
    struct text kept = schema_current_name(newer->renamed, older->default_value);

    if (text_equals(kept, newer->default_value))
        return;
    if (kept.length == 0)
        report(place, HARMLESS, "default added");
    else if (newer->default_value.length == 0)
        report(place, BREAKS, "default removed; lines that lack the field would not count");
    else
        report(place, BREAKS, "default changed; lines that lack the field would count under it");
}

static bool has_same_bounds(const struct buckets *older, const struct buckets *newer)
{
    return older->bound_count == newer->bound_count &&
           memcmp(older->bounds, newer->bounds, older->bound_count * sizeof older->bounds[0]) == 0;
}

static void compare_field(struct place place, const struct schema_field *older,
                          const struct schema_field *newer)
{
    if (older->shape != newer->shape) {
        /* Every major_minor is a release too. compare_values judges a list that became a shape. */
        bool wider = older->shape == SHAPE_NONE || newer->shape == SHAPE_RELEASE;
        report(place, wider ? WIDENS : BREAKS, wider ? "a wider shape" : "a narrower shape");
    }
    compare_default(place, older, newer);
    if (!older->buckets != !newer->buckets)
        report(place, HARMLESS, newer->buckets ? "now takes numbers" : "no longer takes numbers");
    bool keeps_buckets = older->buckets && newer->buckets;
    if (keeps_buckets && !text_equals(older->buckets->unit, newer->buckets->unit))
        report(place, HARMLESS, "unit changed, for stored lines too");
    if (keeps_buckets && !has_same_bounds(older->buckets, newer->buckets))
        report(place, BREAKS | WIDENS, "bounds changed; add a field with the new ones instead");
    else
        compare_values(place, older, newer);
}

static void compare_fields(struct place place, const struct schema_event *older,
                           const struct schema_event *newer)
{
    bool is_kept[SCHEMA_MAX_FIELDS] = {0};

    for (size_t i = 0; i < older->field_count; i++) {
        struct text name = older->fields[i].name;
        const struct schema_field *kept =
            schema_find_field(newer, schema_current_name(newer->renamed, name));
        place.field = name.data;
        if (!kept) {
            report(place, BREAKS, "field removed; keep it with a default, and stop sending it");
            continue;
        }
        if (is_kept[kept - newer->fields])
            report(place, BREAKS, "two fields became one; add a new event instead");
        is_kept[kept - newer->fields] = true;
        report_rename(place, name, kept->name);
        compare_field(place, &older->fields[i], kept);
    }
    for (size_t i = 0; i < newer->field_count; i++) {
        place.field = newer->fields[i].name.data;
        if (is_kept[i])
            continue;
        if (newer->fields[i].default_value.length > 0)
            report(place, WIDENS, "field added");
        else
            report(place, BREAKS | WIDENS, "field added without a default; give it a \"default\"");
    }
    compare_earlier_names(&place, &place.field, older->renamed, newer->renamed);
}

static void compare_event(struct place place, const struct schema_event *older,
                          const struct schema_event *newer)
{
    place.exported = newer->exported;
    if (older->exported != newer->exported)
        report(place, WIDENS, newer->exported ? "now exported" : "no longer exported");
    if (older->origin != newer->origin)
        report(place, HARMLESS,
               newer->origin == ORIGIN_CLIENT ? "now a client event" : "now a server event");
    compare_local_only(place, older->local_only, newer->local_only);
    compare_fields(place, older, newer);
}

static const struct schema_event *successor(const struct schema *newer,
                                            const struct schema_event *older)
{
    return schema_find_event(newer, schema_current_name(newer->renamed, older->name));
}

static void compare_events(struct place place, const struct schema *older,
                           const struct schema *newer)
{
    bool is_kept[SCHEMA_MAX_EVENTS] = {0};

    for (size_t i = 0; i < older->event_count; i++) {
        const struct schema_event *kept = successor(newer, &older->events[i]);
        place.event = older->events[i].name.data;
        if (kept) {
            is_kept[kept - newer->events] = true;
            report_rename(place, older->events[i].name, kept->name);
            compare_event(place, &older->events[i], kept);
        } else {
            report(place, BREAKS, "event removed; keep it, and stop emitting it");
        }
    }
    for (size_t i = 0; i < newer->event_count; i++) {
        place.event = newer->events[i].name.data;
        place.exported = newer->events[i].exported;
        if (!is_kept[i])
            report(place, WIDENS, "event added");
    }
    compare_earlier_names(&place, &place.event, older->renamed, newer->renamed);
}

static bool is_same_role(const struct schema *schema, struct schema_role older,
                         struct schema_role newer)
{
    if (!older.event || !newer.event)
        return !older.event && !newer.event;
    return successor(schema, older.event) == newer.event &&
           text_equals(schema_current_name(newer.event->renamed, older.field->name),
                       newer.field->name);
}

static bool has_same_roles(const struct schema_roles *older, const struct schema *schema)
{
    const struct schema_roles *newer = &schema->roles;

    return is_same_role(schema, older->view_opened, newer->view_opened) &&
           is_same_role(schema, older->view_engaged, newer->view_engaged) &&
           is_same_role(schema, older->loaded_kind, newer->loaded_kind) &&
           is_same_role(schema, older->loaded_source, newer->loaded_source) &&
           is_same_role(schema, older->failed_kind, newer->failed_kind) &&
           is_same_role(schema, older->failed_reason, newer->failed_reason);
}

/* The funnel of the newer schema that has the same steps after renames, or NULL. */
static const struct funnel *funnel_successor(const struct schema *newer, const struct funnel *older)
{
    char *key = funnel_step_key(older, 0);
    char *renamed = key ? funnel_rename_key(newer, text_from(key)) : NULL;
    size_t step;
    const struct funnel *found = funnel_find_by_key(newer, text_from(renamed), &step);

    free(renamed);
    free(key);
    return found;
}

static void compare_funnels(struct place place, const struct schema *older,
                            const struct schema *newer)
{
    bool is_kept[FUNNEL_MAX_COUNT] = {0};

    for (size_t i = 0; i < older->funnel_count; i++) {
        const struct funnel *kept = funnel_successor(newer, &older->funnels[i]);
        place.field = older->funnels[i].name.data;
        if (kept) {
            is_kept[kept - newer->funnels] = true;
            report_rename(place, older->funnels[i].name, kept->name);
        } else {
            report(place, HARMLESS, "these steps are no longer counted");
        }
    }
    for (size_t i = 0; i < newer->funnel_count; i++) {
        place.field = newer->funnels[i].name.data;
        if (!is_kept[i])
            report(place, HARMLESS, "new steps, counted only in logs that are not reclaimed yet");
    }
}

/* Whether a value passes a step's list for one field. Without a list, any does. */
static bool passes(const json_t *list, const struct schema_field *renamer, struct text value)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        struct text listed = text_from(json_string_value(json_array_get(list, i)));
        if (text_equals(schema_current_name(renamer->renamed, listed), value))
            return true;
    }
    return !list;
}

static bool is_same_step(const struct schema *schema, const struct funnel_step *older,
                         const struct funnel_step *newer)
{
    const json_t *old_lists[SCHEMA_MAX_FIELDS] = {0}; /* in the order of the new fields */

    if (!older->event || !newer->event || successor(schema, older->event) != newer->event)
        return !older->event && !newer->event;
    const struct schema_field *fields = newer->event->fields;
    for (size_t i = 0; i < older->event->field_count; i++) {
        const struct schema_field *kept = schema_find_field(
            newer->event, schema_current_name(newer->event->renamed, older->event->fields[i].name));
        if (kept)
            old_lists[kept - fields] = older->values[i];
    }
    for (size_t i = 0; i < newer->event->field_count; i++)
        for (size_t j = 0; j < fields[i].value_count; j++)
            if (passes(old_lists[i], &fields[i], fields[i].values[j].name) !=
                passes(newer->values[i], &fields[i], fields[i].values[j].name))
                return false;
    return true;
}

static const struct feature *find_feature(const struct schema *schema,
                                          const struct schema_event *event)
{
    for (size_t i = 0; i < schema->feature_count; i++)
        if (schema->features[i].event == event)
            return &schema->features[i];
    return NULL;
}

static void compare_features(struct place place, const struct schema *older,
                             const struct schema *newer)
{
    bool is_kept[SCHEMA_MAX_EVENTS] = {0};

    for (size_t i = 0; i < older->feature_count; i++) {
        const struct feature *kept =
            find_feature(newer, successor(newer, older->features[i].event));
        place.field = older->features[i].event->name.data;
        if (!kept) {
            report(place, HARMLESS, "no longer a feature");
            continue;
        }
        is_kept[kept - newer->features] = true;
        if (!is_same_step(newer, &older->features[i].against, &kept->against))
            report(place, HARMLESS, "read against something else");
    }
    for (size_t i = 0; i < newer->feature_count; i++) {
        place.field = newer->features[i].event->name.data;
        if (!is_kept[i])
            report(place, HARMLESS, "now a feature");
    }
}

struct schema_diff schema_diff_print(FILE *out, const struct schema *older,
                                     const struct schema *newer)
{
    struct schema_diff diff = {0};
    struct place place = {.out = out, .diff = &diff, .event = "service"};

    if (!text_equals(older->service, newer->service))
        report(place, HARMLESS, "renamed, and every metric with it");
    compare_events(place, older, newer);
    place.event = "report";
    if (!has_same_roles(&older->roles, newer))
        report(place, HARMLESS, "other events or fields feed the report");
    place.event = "report.funnels";
    compare_funnels(place, older, newer);
    place.event = "report.features";
    compare_features(place, older, newer);
    return diff;
}
