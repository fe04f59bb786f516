#include "report/data.h"

#include "base/json_build.h"
#include "report/dated.h"
#include "report/json.h"
#include "report/sessions.h"

enum { DATA_FORMAT = 1 };

static json_t *describe_field(const struct schema_field *field)
{
    json_t *values = field->shape == SHAPE_NONE ? json_array() : json_null();

    for (size_t i = 0; i < field->value_count; i++)
        values = json_build_append(values, json_string(field->values[i].name.data));
    return json_pack("{ss ss? so}", "name", field->name.data, "description",
                     field->description.data, "values", values);
}

static json_t *describe_total(const struct tally_total *total)
{
    const struct event *event = &total->event;
    json_t *values = json_array();

    for (size_t i = 0; i < event->type->field_count; i++)
        values =
            json_build_append(values, json_stringn(event->values[i].data, event->values[i].length));
    return json_pack("{so so}", "values", values, "count", report_count(total->count));
}

static json_t *describe_event(const struct schema_event *event, const struct tally *tally)
{
    json_t *fields = json_array();
    json_t *totals = json_array();

    for (size_t i = 0; i < event->field_count; i++)
        fields = json_build_append(fields, describe_field(&event->fields[i]));
    for (size_t i = 0; i < tally->total_count; i++) {
        if (tally->totals[i].event.type == event)
            totals = json_build_append(totals, describe_total(&tally->totals[i]));
    }
    return json_pack("{ss ss? so so}", "name", event->name.data, "description",
                     event->description.data, "fields", fields, "totals", totals);
}

static json_t *describe_events(const struct tally *tally)
{
    json_t *events = json_array();

    for (size_t i = 0; i < tally->schema->event_count; i++)
        events = json_build_append(events, describe_event(&tally->schema->events[i], tally));
    return events;
}

static uint64_t threshold_of(const struct report *report)
{
    return report->hosted ? report->min_sessions : 1;
}

// clang-format off
static json_t *describe_views(const struct schema_roles *roles)
{
    if (!roles->view_opened.event)
        return json_null();
    return json_pack("{ss ss? ss}",
        "opened", roles->view_opened.event->name.data,
        "engaged", roles->view_engaged.event ? roles->view_engaged.event->name.data : NULL,
        "field", roles->view_opened.field->name.data);
}

static json_t *describe_loads(const struct schema_roles *roles)
{
    if (!roles->loaded_kind.event)
        return json_null();
    return json_pack("{ss ss ss ss ss}",
        "loaded", roles->loaded_kind.event->name.data,
        "failed", roles->failed_kind.event->name.data,
        "kind", roles->loaded_kind.field->name.data,
        "source", roles->loaded_source.field->name.data,
        "reason", roles->failed_reason.field->name.data);
}

static json_t *describe_coverage(const struct tally *tally)
{
    return json_pack("{so so so so so so so}",
        "live_logs", report_count(tally->live.logs),
        "reclaimed_logs", report_count(tally->reclaimed_logs),
        "compacted_logs", report_count(tally->live.compacted_logs),
        "full_logs", report_count(tally->live.full_logs),
        "unreadable_logs", report_count(tally->scan_errors),
        "malformed_lines", report_count(tally->malformed_lines),
        "unfinished_lines", report_count(tally->figures.numbers[NUMBER_UNFINISHED_LINES]));
}

static json_t *describe_report(const struct report *report)
{
    const struct tally *tally = report->tally;
    const struct schema *schema = tally->schema;
    uint64_t min_sessions = threshold_of(report);
    bool counted = !report->problem;
    bool dated = counted && report->with_history;

    return json_pack("{si ss s{ss si} ss so ss? sn so so so so so so so}",
        "format", DATA_FORMAT,
        "tool_version", PACKAGE_VERSION,
        "schema", "service", schema->service.data, "version", SCHEMA_VERSION,
        "mode", report->hosted ? "hosted" : "local",
        "min_sessions", report_count(min_sessions),
        "problem", report->problem,
        "stale",
        "coverage", counted ? describe_coverage(tally) : json_null(),
        "views", describe_views(&schema->roles),
        "loads", describe_loads(&schema->roles),
        "events", describe_events(tally),
        "sessions", counted ? sessions_describe(tally, min_sessions, report->hosted) : json_null(),
        "history", dated ? dated_describe(tally, min_sessions, report->today) : json_null(),
        "marks", dated && report->marks ? json_incref(report->marks) : json_array());
}
// clang-format on

char *report_data(const struct report *report)
{
    json_t *document = describe_report(report);
    char *data = document ? json_dumps(document, JSON_COMPACT) : NULL;

    json_decref(document);
    return data;
}

char *report_stale_data(const struct report *report, struct text earlier)
{
    json_t *document = json_loadb(earlier.data, earlier.length, 0, NULL);
    double threshold = json_number_value(json_object_get(document, "min_sessions"));
    char *data = NULL;

    if (json_is_null(json_object_get(document, "problem")) &&
        threshold >= (double)threshold_of(report) &&
        (report->with_history || !json_is_object(json_object_get(document, "history"))) &&
        json_object_set_new(document, "stale", json_string(report->problem)) == 0)
        data = json_dumps(document, JSON_COMPACT);
    json_decref(document);
    return data;
}
