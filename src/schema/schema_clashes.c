#include "schema/schema_clashes.h"

#include "base/diag.h"

#define COLLECTOR "usage_collector"

static const struct {
    const char *label, *use;
} taken_labels[] = {
    {"job", "Prometheus sets that label at each scrape"},
    {"instance", "Prometheus sets that label at each scrape"},
    {"exported_job", "Prometheus moves a clashing job to that label"},
    {"exported_instance", "Prometheus moves a clashing instance to that label"},
    {"le", "Prometheus keeps that label for histograms"},
    {"quantile", "Prometheus keeps that label for summaries"},
    {"alertname", "Prometheus sets that label in alerts"},
    {"alertstate", "Prometheus sets that label in alerts"},
    {"otel_scope_name", "receivers of the export set that label"},
    {"otel_scope_version", "receivers of the export set that label"},
    {"otel_scope_schema_url", "receivers of the export set that label"},
};

/* An event's metric is NAME_total, so the name usage_collector itself clashes too. */
static bool is_among_collectors_metrics(struct text name)
{
    return text_skip(&name, TEXT(COLLECTOR)) && (name.length == 0 || name.data[0] == '_');
}

void schema_clashes_warn(const struct schema *schema)
{
    for (size_t i = 0; i < schema->event_count; i++) {
        const struct schema_event *event = &schema->events[i];

        if (is_among_collectors_metrics(event->name))
            diag_warning("%s: metrics that start with " COLLECTOR
                         "_ are usagelog's own; give the event another name",
                         event->name.data);
        for (size_t j = 0; j < COUNT_OF(taken_labels); j++)
            if (schema_find_field(event, text_from(taken_labels[j].label)))
                diag_warning("%s.%s: %s; give the field another name", event->name.data,
                             taken_labels[j].label, taken_labels[j].use);
    }
}
