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

/* Where the comparison stands. */
struct place {
    FILE *out;
    struct schema_diff *diff;
    bool exported;
    const char *event, *field, *value; /* NULL from the right */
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

static void report_rename(struct place place, struct text old, struct text new)
{
    char change[sizeof "renamed to " + SCHEMA_MAX_VALUE_BYTES];

    snprintf(change, sizeof change, "renamed to %s", new.data);
    if (!text_equals(old, new))
        report(place, HARMLESS, change);
}

/* Stored lines may still have a name from before the old schema. `name` is a part of `place`. */
static void compare_earlier_names(const struct place *place, const char **name, json_t *old,
                                  const json_t *new)
{
    const json_t *next;

    json_object_foreach(old, *name, next) {
        struct text meant = schema_current_name(new, schema_current_name(old, text_from(*name)));
        if (!text_equals(schema_current_name(new, text_from(*name)), meant))
            report(*place, BREAKS, "an earlier name lost its meaning; keep it under \"renamed\"");
    }
}

static void compare_local_only(struct place place, bool old, bool new)
{
    if (old != new)
        report(place, HARMLESS, new ? "now local only" : "now recorded on hosted sites too");
}

static void compare_value(struct place place, const struct schema_value *old,
                          const struct schema_value *new)
{
    if (old->retired != new->retired)
        report(place, new->retired ? HARMLESS : WIDENS,
               new->retired ? "retired" : "no longer retired");
    compare_local_only(place, old->local_only, new->local_only);
}

static void compare_values(struct place place, const struct schema_field *old,
                           const struct schema_field *new)
{
    bool is_kept[SCHEMA_MAX_VALUES] = {0};

    for (size_t i = 0; i < old->value_count; i++) {
        struct text name = old->values[i].name;
        const struct schema_value *kept =
            schema_find_value(new, schema_current_name(new->renamed, name));
        place.value = name.data;
        if (kept) {
            is_kept[kept - new->values] = true;
            report_rename(place, name, kept->name);
            compare_value(place, &old->values[i], kept);
        } else if (!schema_fits_shape(new->shape, name)) {
            report(place, BREAKS, "value removed; keep it and list it under \"retired\"");
        }
    }
    for (size_t i = 0; i < new->value_count; i++) {
        place.value = new->values[i].name.data;
        if (!is_kept[i] && !schema_fits_shape(old->shape, new->values[i].name))
            report(place, WIDENS, "value added");
    }
    compare_earlier_names(&place, &place.value, old->renamed, new->renamed);
}

static void compare_default(struct place place, const struct schema_field *old,
                            const struct schema_field *new)
{
    struct text kept = schema_current_name(new->renamed, old->default_value);

    if (text_equals(kept, new->default_value))
        return;
    if (kept.length == 0)
        report(place, HARMLESS, "default added");
    else if (new->default_value.length == 0)
        report(place, BREAKS, "default removed; lines that lack the field would not count");
    else
        report(place, BREAKS, "default changed; lines that lack the field would count under it");
}

static bool has_same_bounds(const struct buckets *old, const struct buckets *new)
{
    return old->bound_count ==
           new->bound_count &&memcmp(old->bounds, new->bounds,
                                     old->bound_count * sizeof old->bounds[0]) == 0;
}

static void compare_field(struct place place, const struct schema_field *old,
                          const struct schema_field *new)
{
    if (old->shape != new->shape) {
        /* Every major_minor is a release too. compare_values judges a list that became a shape. */
        bool wider = old->shape == SHAPE_NONE || new->shape == SHAPE_RELEASE;
        report(place, wider ? WIDENS : BREAKS, wider ? "a wider shape" : "a narrower shape");
    }
    compare_default(place, old, new);
    if (!old->buckets != !new->buckets)
        report(place, HARMLESS, new->buckets ? "now takes numbers" : "no longer takes numbers");
    bool keeps_buckets = old->buckets && new->buckets;
    if (keeps_buckets && !text_equals(old->buckets->unit, new->buckets->unit))
        report(place, HARMLESS, "unit changed, for stored lines too");
    if (keeps_buckets && !has_same_bounds(old->buckets, new->buckets))
        report(place, BREAKS | WIDENS, "bounds changed; add a field with the new ones instead");
    else
        compare_values(place, old, new);
}

static void compare_fields(struct place place, const struct schema_event *old,
                           const struct schema_event *new)
{
    bool is_kept[SCHEMA_MAX_FIELDS] = {0};

    for (size_t i = 0; i < old->field_count; i++) {
        struct text name = old->fields[i].name;
        const struct schema_field *kept =
            schema_find_field(new, schema_current_name(new->renamed, name));
        place.field = name.data;
        if (!kept) {
            report(place, BREAKS, "field removed; keep it with a default, and stop sending it");
            continue;
        }
        if (is_kept[kept - new->fields])
            report(place, BREAKS, "two fields became one; add a new event instead");
        is_kept[kept - new->fields] = true;
        report_rename(place, name, kept->name);
        compare_field(place, &old->fields[i], kept);
    }
    for (size_t i = 0; i < new->field_count; i++) {
        place.field = new->fields[i].name.data;
        if (is_kept[i])
            continue;
        if (new->fields[i].default_value.length > 0)
            report(place, WIDENS, "field added");
        else
            report(place, BREAKS | WIDENS, "field added without a default; give it a \"default\"");
    }
    compare_earlier_names(&place, &place.field, old->renamed, new->renamed);
}

static void compare_event(struct place place, const struct schema_event *old,
                          const struct schema_event *new)
{
    place.exported = new->exported;
    if (old->exported != new->exported)
        report(place, WIDENS, new->exported ? "now exported" : "no longer exported");
    if (old->origin != new->origin)
        report(place, HARMLESS,
               new->origin == ORIGIN_CLIENT ? "now a client event" : "now a server event");
    compare_local_only(place, old->local_only, new->local_only);
    compare_fields(place, old, new);
}

static const struct schema_event *successor(const struct schema *new,
                                            const struct schema_event *old)
{
    return schema_find_event(new, schema_current_name(new->renamed, old->name));
}

static void compare_events(struct place place, const struct schema *old, const struct schema *new)
{
    bool is_kept[SCHEMA_MAX_EVENTS] = {0};

    for (size_t i = 0; i < old->event_count; i++) {
        const struct schema_event *kept = successor(new, &old->events[i]);
        place.event = old->events[i].name.data;
        if (kept) {
            is_kept[kept - new->events] = true;
            report_rename(place, old->events[i].name, kept->name);
            compare_event(place, &old->events[i], kept);
        } else {
            report(place, BREAKS, "event removed; keep it, and stop emitting it");
        }
    }
    for (size_t i = 0; i < new->event_count; i++) {
        place.event = new->events[i].name.data;
        place.exported = new->events[i].exported;
        if (!is_kept[i])
            report(place, WIDENS, "event added");
    }
    compare_earlier_names(&place, &place.event, old->renamed, new->renamed);
}

static bool is_same_role(const struct schema *schema, struct schema_role old,
                         struct schema_role new)
{
    if (!old.event || !new.event)
        return !old.event && !new.event;
    return successor(schema, old.event) ==
           new.event &&text_equals(schema_current_name(new.event->renamed, old.field->name),
                                   new.field->name);
}

static bool has_same_roles(const struct schema_roles *old, const struct schema *schema)
{
    const struct schema_roles *new = &schema->roles;

    return is_same_role(schema, old->view_opened, new->view_opened) &&
           is_same_role(schema, old->view_engaged, new->view_engaged) &&
           is_same_role(schema, old->loaded_kind, new->loaded_kind) &&
           is_same_role(schema, old->loaded_source, new->loaded_source) &&
           is_same_role(schema, old->failed_kind, new->failed_kind) &&
           is_same_role(schema, old->failed_reason, new->failed_reason);
}

/* The funnel of the new schema that goes on with this one's figures, or NULL. */
static const struct funnel *funnel_successor(const struct schema *new, const struct funnel *old)
{
    char *key = funnel_step_key(old, 0);
    char *renamed = key ? funnel_rename_key(new, text_from(key)) : NULL;
    size_t step;
    const struct funnel *found = funnel_find_by_key(new, text_from(renamed), &step);

    free(renamed);
    free(key);
    return found;
}

static void compare_funnels(struct place place, const struct schema *old, const struct schema *new)
{
    bool is_kept[FUNNEL_MAX_COUNT] = {0};

    for (size_t i = 0; i < old->funnel_count; i++) {
        const struct funnel *kept = funnel_successor(new, &old->funnels[i]);
        place.field = old->funnels[i].name.data;
        if (kept) {
            is_kept[kept - new->funnels] = true;
            report_rename(place, old->funnels[i].name, kept->name);
        } else {
            report(place, HARMLESS, "these steps are no longer counted");
        }
    }
    for (size_t i = 0; i < new->funnel_count; i++) {
        place.field = new->funnels[i].name.data;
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

static bool is_same_chance(const struct schema *schema, const struct funnel_step *old,
                           const struct funnel_step *new)
{
    const json_t *old_lists[SCHEMA_MAX_FIELDS] = {0}; /* in the order of the new fields */

    if (!old->event || !new->event || successor(schema, old->event) != new->event)
        return !old->event && !new->event;
    const struct schema_field *fields = new->event->fields;
    for (size_t i = 0; i < old->event->field_count; i++) {
        const struct schema_field *kept = schema_find_field(
            new->event, schema_current_name(new->event->renamed, old->event->fields[i].name));
        if (kept)
            old_lists[kept - fields] = old->values[i];
    }
    for (size_t i = 0; i < new->event->field_count; i++)
        for (size_t j = 0; j < fields[i].value_count; j++)
            if (passes(old_lists[i], &fields[i], fields[i].values[j].name) !=
                passes(new->values[i], &fields[i], fields[i].values[j].name))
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

static void compare_features(struct place place, const struct schema *old, const struct schema *new)
{
    bool is_kept[SCHEMA_MAX_EVENTS] = {0};

    for (size_t i = 0; i < old->feature_count; i++) {
        const struct feature *kept = find_feature(new, successor(new, old->features[i].event));
        place.field = old->features[i].event->name.data;
        if (!kept) {
            report(place, HARMLESS, "no longer a feature");
            continue;
        }
        is_kept[kept - new->features] = true;
        if (!is_same_chance(new, &old->features[i].chance, &kept->chance))
            report(place, HARMLESS, "read against something else");
    }
    for (size_t i = 0; i < new->feature_count; i++) {
        place.field = new->features[i].event->name.data;
        if (!is_kept[i])
            report(place, HARMLESS, "now a feature");
    }
}

struct schema_diff schema_diff_print(FILE *out, const struct schema *old, const struct schema *new)
{
    struct schema_diff diff = {0};
    struct place place = {.out = out, .diff = &diff, .event = "service"};

    if (!text_equals(old->service, new->service))
        report(place, HARMLESS, "renamed, and every metric with it");
    compare_events(place, old, new);
    place.event = "report";
    if (!has_same_roles(&old->roles, new))
        report(place, HARMLESS, "other events or fields feed the report");
    place.event = "report.funnels";
    compare_funnels(place, old, new);
    place.event = "report.features";
    compare_features(place, old, new);
    return diff;
}
