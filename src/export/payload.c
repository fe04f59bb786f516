#include "export/payload.h"

#include <inttypes.h>
#include <jansson.h>

#include "base/json_build.h"
#include "counts/metrics.h"

#define ID_KEY "machine_id"

enum { TEMPORALITY_CUMULATIVE = 2 };

/* What every point has in common. */
struct stamp {
    const char *machine_id;
    uint64_t now_ms;
};

static json_t *attribute(const char *key, struct text value)
{
    return json_pack("{s:s, s:{s:s%}}", "key", key, "value", "stringValue", value.data,
                     value.length);
}

/* `event` is NULL for a point that has the ID alone. */
static json_t *attributes(const struct event *event, const struct stamp *stamp)
{
    struct metric_label labels[SCHEMA_MAX_FIELDS + 1];
    size_t count = event ? metric_labels(event, labels) : 0;
    json_t *list = json_array();

    labels[count++] = (struct metric_label){TEXT(ID_KEY), text_from(stamp->machine_id)};
    metric_sort_labels(labels, count);
    for (size_t i = 0; i < count; i++)
        list = json_build_append(list, attribute(labels[i].name.data, labels[i].value));
    return list;
}

/* OTLP's JSON writes 64-bit numbers as strings, and its integers are signed. */
static json_t *point(const struct event *event, uint64_t value, const struct stamp *stamp)
{
    return json_pack("{s:o, s:o, s:o}", "attributes", attributes(event, stamp), "timeUnixNano",
                     json_sprintf("%" PRIu64, stamp->now_ms * 1000000), "asInt",
                     json_sprintf("%" PRIu64, value < INT64_MAX ? value : INT64_MAX));
}

static json_t *sum(struct metric_name name, json_t *points)
{
    return json_pack("{s:s, s:{s:i, s:b, s:o}}", "name", name.text, "sum", "aggregationTemporality",
                     TEMPORALITY_CUMULATIVE, "isMonotonic", true, "dataPoints", points);
}

static json_t *gauge(struct metric_name name, json_t *points)
{
    return json_pack("{s:s, s:{s:o}}", "name", name.text, "gauge", "dataPoints", points);
}

static json_t *add_events(json_t *metrics, const struct tally *tally, const struct stamp *stamp)
{
    for (size_t i = 0; i < tally->total_count;) {
        const struct schema_event *type = tally->totals[i].event.type;
        json_t *points = json_array();

        for (; i < tally->total_count && tally->totals[i].event.type == type; i++)
            points = json_build_append(
                points, point(&tally->totals[i].event, tally->totals[i].count, stamp));
        if (type->exported)
            metrics =
                json_build_append(metrics, sum(metric_event_name(tally->schema, type), points));
        else
            json_decref(points);
    }
    return metrics;
}

static json_t *list_metrics(const struct tally *tally, const struct stamp *stamp)
{
    bool is_complete = tally->scan_errors == 0;
    json_t *metrics = is_complete ? add_events(json_array(), tally, stamp) : json_array();

    for (enum metric_health_index i = 0; i < METRIC_HEALTH_COUNT; i++) {
        struct metric_health health = metric_health(tally, i);
        if (health.is_counter && !is_complete)
            continue;
        json_t *points = json_build_append(json_array(), point(NULL, health.value, stamp));
        metrics =
            json_build_append(metrics, (health.is_counter ? sum : gauge)(health.name, points));
    }
    return metrics;
}

char *payload_build(const struct tally *tally, const char *machine_id, uint64_t now_ms)
{
    const struct stamp stamp = {machine_id, now_ms};
    json_t *resource =
        json_pack("{s:[o]}", "attributes", attribute("service.name", tally->schema->service));
    json_t *scope =
        json_pack("{s:s+}", "name", metric_prefix(tally->schema).text, ".usage_metrics");
    json_t *request =
        json_pack("{s:[{s:o, s:[{s:o, s:o}]}]}", "resourceMetrics", "resource", resource,
                  "scopeMetrics", "scope", scope, "metrics", list_metrics(tally, &stamp));
    char *payload = json_dumps(request, JSON_COMPACT);

    json_decref(request);
    return payload;
}
