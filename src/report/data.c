#include "report/data.h"

#include <stdlib.h>

#include "base/json_build.h"
#include "report/dated.h"
#include "report/declared.h"
#include "report/json.h"
#include "report/sessions.h"

enum { DATA_FORMAT = 1 };

static json_t *describe_total(const struct event_total *total)
{
    const struct event *event = &total->event;
    json_t *values = json_array();

    for (size_t i = 0; i < event->type->field_count; i++)
        values =
            json_build_append(values, json_stringn(event->values[i].data, event->values[i].length));
    return json_pack("{so so}", "values", values, "count", report_count(total->count));
}

static json_t *describe_events(const struct history *history, const struct tally *tally)
{
    uint64_t *uncounted = calloc(history->schema->event_count + 1, sizeof *uncounted);
    json_t *events = uncounted ? json_array() : NULL;
    size_t next = 0;

    if (uncounted)
        tally_add_uncounted(tally, uncounted);
    for (size_t i = 0; events && i < history->schema->event_count; i++) {
        const struct schema_event *event = &history->schema->events[i];
        json_t *totals = json_array();
        json_t *unfit = history->request.is_sealed ? json_null() : report_count(uncounted[i]);

        for (; next < history->total_count && history->totals[next].event.type == event; next++)
            totals = json_build_append(totals, describe_total(&history->totals[next]));
        events = json_build_append(events, json_pack("{ss ss? so so so}", "name", event->name.data,
                                                     "description", event->description.data,
                                                     "fields", declared_fields(event), "totals",
                                                     totals, "uncounted", unfit));
    }
    free(uncounted);
    return events;
}

static json_t *describe_sessions(const struct tally *tally, uint64_t threshold)
{
    struct sessions sessions;
    json_t *description = sessions_make(&sessions, tally, threshold)
                              ? report_describe_sessions(&sessions, !tally->is_own)
                              : NULL;

    sessions_free(&sessions);
    return description;
}

// clang-format off
static json_t *describe_coverage(const struct tally *tally)
{
    return json_pack("{so so so so so so so}",
        "live_logs", report_count(tally->live.logs),
        "reclaimed_logs", report_count(tally->reclaimed_logs),
        "compacted_logs", report_count(tally->live.compacted_logs),
        "full_logs", report_count(tally->live.full_logs),
        "unreadable_logs", report_count(tally->scan_errors),
        "malformed_lines", report_count(tally->malformed_lines),
        "unfinished_lines", report_count(tally->numbers[NUMBER_UNFINISHED_LINES]));
}

static json_t *describe_report(const struct report *report,
                               const struct history by[HISTORY_UNIT_COUNT])
{
    const struct schema *schema = report->tally->schema;
    uint64_t threshold = by[HISTORY_DAY].threshold;
    bool has_all_time = !report->problem && !report->request.is_sealed;
    bool dated = !report->problem && report->with_history;

    return json_pack("{si ss s{ss si} ss so sb ss? sn so so so so so so so so}",
        "format", DATA_FORMAT,
        "tool_version", PACKAGE_VERSION,
        "schema", "service", schema->service.data, "version", SCHEMA_VERSION,
        "mode", report->tally->is_own ? "local" : "hosted",
        "min_sessions", report_count(threshold),
        "sealed", report->request.is_sealed,
        "problem", report->problem,
        "stale",
        "coverage", has_all_time ? describe_coverage(report->tally) : json_null(),
        "views", declared_views(&schema->roles),
        "loads", declared_loads(&schema->roles),
        "features", declared_features(schema),
        "events", describe_events(&by[HISTORY_DAY], report->tally),
        "sessions", has_all_time ? describe_sessions(report->tally, threshold) : json_null(),
        "history", dated ? dated_describe(by, tally_today(report->tally)) : json_null(),
        "marks", dated && report->marks ? json_incref(report->marks) : json_array());
}
// clang-format on

char *report_data(const struct report *report)
{
    struct history by[HISTORY_UNIT_COUNT] = {0};
    struct history_request request = report->request;
    bool made = true;

    for (request.unit = 0; made && request.unit < HISTORY_UNIT_COUNT; request.unit++)
        made = history_make(&by[request.unit], report->tally, &request);
    json_t *document = made ? describe_report(report, by) : NULL;
    char *data = document ? json_dumps(document, JSON_COMPACT) : NULL;

    json_decref(document);
    for (size_t i = 0; i < COUNT_OF(by); i++)
        history_free(&by[i]);
    return data;
}

static bool is_sealed(const json_t *document)
{
    return json_is_true(json_object_get(document, "sealed"));
}

bool report_is_unsealed(struct text data)
{
    json_t *document = json_loadb(data.data, data.length, 0, NULL);
    bool is_unsealed = json_is_null(json_object_get(document, "problem")) && !is_sealed(document);

    json_decref(document);
    return is_unsealed;
}

char *report_stale_data(const struct report *report, struct text earlier)
{
    json_t *document = json_loadb(earlier.data, earlier.length, 0, NULL);
    double threshold = json_number_value(json_object_get(document, "min_sessions"));
    char *data = NULL;

    if (json_is_null(json_object_get(document, "problem")) &&
        (!report->request.is_sealed || is_sealed(document)) &&
        threshold >= (double)history_threshold(report->tally, &report->request) &&
        (report->with_history || !json_is_object(json_object_get(document, "history"))) &&
        json_object_set_new(document, "stale", json_string(report->problem)) == 0)
        data = json_dumps(document, JSON_COMPACT);
    json_decref(document);
    return data;
}
