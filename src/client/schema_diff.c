#include "client/schema_diff.h"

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
    for (size_t i = 0; i < old->value_count; i++) {
        const struct schema_value *kept = schema_find_value(new, old->values[i].name);
        place.value = old->values[i].name.data;
        if (kept)
            compare_value(place, &old->values[i], kept);
        else if (!schema_fits_shape(new->shape, old->values[i].name))
            report(place, BREAKS, "value removed; keep it and list it under \"retired\"");
    }
    for (size_t i = 0; i < new->value_count; i++) {
        struct text name = new->values[i].name;
        place.value = name.data;
        if (!schema_find_value(old, name) && !schema_fits_shape(old->shape, name))
            report(place, WIDENS, "value added");
    }
}

static void compare_field(struct place place, const struct schema_field *old,
                          const struct schema_field *new)
{
    if (old->shape != new->shape) {
        /* Every major_minor is a release too. compare_values judges a list that became a shape. */
        bool wider = old->shape == SHAPE_NONE || new->shape == SHAPE_RELEASE;
        report(place, wider ? WIDENS : BREAKS, wider ? "a wider shape" : "a narrower shape");
    }
    compare_values(place, old, new);
}

static void compare_fields(struct place place, const struct schema_event *old,
                           const struct schema_event *new)
{
    for (size_t i = 0; i < old->field_count; i++) {
        const struct schema_field *kept = schema_find_field(new, old->fields[i].name);
        place.field = old->fields[i].name.data;
        if (kept)
            compare_field(place, &old->fields[i], kept);
        else
            report(place, BREAKS, "field removed; add a new event instead");
    }
    for (size_t i = 0; i < new->field_count; i++) {
        place.field = new->fields[i].name.data;
        if (!schema_find_field(old, new->fields[i].name))
            report(place, BREAKS | WIDENS, "field added; add a new event instead");
    }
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

static void compare_events(struct place place, const struct schema *old, const struct schema *new)
{
    for (size_t i = 0; i < old->event_count; i++) {
        const struct schema_event *kept = schema_find_event(new, old->events[i].name);
        place.event = old->events[i].name.data;
        if (kept)
            compare_event(place, &old->events[i], kept);
        else
            report(place, BREAKS, "event removed; keep it, and stop emitting it");
    }
    for (size_t i = 0; i < new->event_count; i++) {
        place.event = new->events[i].name.data;
        place.exported = new->events[i].exported;
        if (!schema_find_event(old, new->events[i].name))
            report(place, WIDENS, "event added");
    }
}

static bool is_same_role(struct schema_role old, struct schema_role new)
{
    if (!old.event || !new.event)
        return !old.event && !new.event;
    return text_equals(old.event->name, new.event->name) &&
           text_equals(old.field->name, new.field->name);
}

static bool are_same_roles(const struct schema_roles *old, const struct schema_roles *new)
{
    return is_same_role(old->view_opened, new->view_opened) &&
           is_same_role(old->view_engaged, new->view_engaged) &&
           is_same_role(old->loaded_kind, new->loaded_kind) &&
           is_same_role(old->loaded_source, new->loaded_source) &&
           is_same_role(old->failed_kind, new->failed_kind) &&
           is_same_role(old->failed_reason, new->failed_reason);
}

struct schema_diff schema_diff_print(FILE *out, const struct schema *old, const struct schema *new)
{
    struct schema_diff diff = {0};
    struct place place = {.out = out, .diff = &diff, .event = "service"};

    if (!text_equals(old->service, new->service))
        report(place, HARMLESS, "renamed, and every metric with it");
    compare_events(place, old, new);
    place.event = "report";
    if (!are_same_roles(&old->roles, &new->roles))
        report(place, HARMLESS, "other events or fields feed the report");
    return diff;
}
