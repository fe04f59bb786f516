#include "counts/metrics.h"

#include <stdio.h>
#include <stdlib.h>

static struct metric_name join(const struct schema *schema, const char *joint, const char *name,
                               const char *suffix)
{
    struct metric_name joined;

    snprintf(joined.text, sizeof joined.text, "%s%s%s%s", schema->service.data, joint, name,
             suffix);
    for (char *dash = strchr(joined.text, '-'); dash; dash = strchr(dash, '-'))
        *dash = '_';
    return joined;
}

struct metric_name metric_prefix(const struct schema *schema)
{
    return join(schema, "", "", "");
}

struct metric_name metric_event_name(const struct schema *schema, const struct schema_event *event)
{
    return join(schema, "_", event->name.data, "_total");
}

static int compare_labels(const void *a, const void *b)
{
    return strcmp(((const struct metric_label *)a)->name.data,
                  ((const struct metric_label *)b)->name.data);
}

void metric_sort_labels(struct metric_label *labels, size_t count)
{
    qsort(labels, count, sizeof *labels, compare_labels);
}

size_t metric_labels(const struct event *event, struct metric_label labels[SCHEMA_MAX_FIELDS])
{
    size_t count = event->type->field_count;

    for (size_t i = 0; i < count; i++)
        labels[i] = (struct metric_label){event->type->fields[i].name, event->values[i]};
    metric_sort_labels(labels, count);
    return count;
}

struct metric_health metric_health(const struct tally *tally, enum metric_health_index index)
{
    const struct {
        const char *name, *help;
        uint64_t value;
    } figures[METRIC_OWN_COUNT] = {
        [METRIC_FILES_FOUND] = {"files_found", "Live logs.", tally->live.logs},
        [METRIC_PARSE_ERRORS] = {"parse_errors_total", "Malformed lines, which no total includes.",
                                 tally->malformed_lines},
        [METRIC_SCAN_ERRORS] = {"scan_errors", "Reads that failed in the last scan.",
                                tally->scan_errors},
        [METRIC_SESSIONS] = {"sessions_total", "Logs with a valid event, reclaimed ones included.",
                             tally->numbers[NUMBER_SESSIONS]},
        [METRIC_VISITORS] = {"visitors_total",
                             "Visitors, each counted once however many logs they have had. With "
                             "USAGE_COOKIE=flask each log is a visitor.",
                             tally->numbers[NUMBER_VISITORS]},
    };

    return (struct metric_health){
        .name = join(tally->schema, "_usage_collector_", figures[index].name, ""),
        .help = figures[index].help,
        .is_counter = index != METRIC_FILES_FOUND && index != METRIC_SCAN_ERRORS,
        .value = figures[index].value,
    };
}

bool metric_is_taken(const struct tally *tally, const struct metric_name *name)
{
    for (enum metric_health_index i = 0; i < METRIC_OWN_COUNT; i++)
        if (strcmp(metric_health(tally, i).name.text, name->text) == 0)
            return true;
    return false;
}
