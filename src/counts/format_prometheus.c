#include <inttypes.h>

#include "counts/format.h"
#include "counts/metrics.h"

enum { MAX_ZERO_ROWS = 1000 }; /* of one event */

static void write_family(FILE *stream, const char *name, struct text help, bool is_counter)
{
    fprintf(stream, "# HELP %s ", name);
    for (size_t i = 0; i < help.length; i++) {
        if (help.data[i] == '\\')
            fputc('\\', stream);
        fputc((unsigned char)help.data[i] < ' ' ? ' ' : help.data[i], stream);
    }
    fprintf(stream, "\n# TYPE %s %s\n", name, is_counter ? "counter" : "gauge");
}

static void write_sample(FILE *stream, const char *name, const struct event_total *total)
{
    struct metric_label labels[SCHEMA_MAX_FIELDS];
    size_t count = metric_labels(&total->event, labels);

    fputs(name, stream);
    for (size_t i = 0; i < count; i++)
        fprintf(stream, "%c%s=\"%.*s\"", i == 0 ? '{' : ',', labels[i].name.data,
                TEXT_ARGS(labels[i].value));
    fprintf(stream, "%s %" PRIu64 "\n", count > 0 ? "}" : "", total->count);
}

/* 0 if there are too many to list, as there are with a field that has a shape. */
static size_t count_combinations(const struct schema_event *type)
{
    size_t count = 1;

    for (size_t i = 0; i < type->field_count && count <= MAX_ZERO_ROWS; i++)
        count *= type->fields[i].value_count;
    return count <= MAX_ZERO_ROWS ? count : 0;
}

/* Prometheus sees no increase in the first sample of a series, so each one starts at 0. */
static void write_zeros(FILE *stream, const char *name, const struct tally *tally,
                        const struct schema_event *type, size_t combinations)
{
    struct event_total zero = {.event.type = type};

    for (size_t number = 0; number < combinations; number++) {
        size_t rest = number;
        for (size_t i = type->field_count; i-- > 0; rest /= type->fields[i].value_count)
            zero.event.values[i] = type->fields[i].values[rest % type->fields[i].value_count].name;
        if (!tally_find(tally, &zero.event))
            write_sample(stream, name, &zero);
    }
}

/* After a failed read it writes no zeros, since an unread log may have those events. */
static void write_event(FILE *stream, const struct tally *tally, const struct schema_event *type,
                        const struct event_total *totals, size_t count)
{
    struct metric_name name = metric_event_name(tally->schema, type);
    struct text help = text_trim(type->description);
    size_t combinations = tally->scan_errors == 0 ? count_combinations(type) : 0;

    if (count + combinations == 0 || metric_is_taken(tally, &name))
        return;
    write_family(stream, name.text, help.length > 0 ? help : TEXT("Events counted."), true);
    for (size_t i = 0; i < count; i++)
        write_sample(stream, name.text, &totals[i]);
    write_zeros(stream, name.text, tally, type, combinations);
}

static void write_own(FILE *stream, const struct tally *tally, enum metric_health_index index)
{
    struct metric_health health = metric_health(tally, index);

    write_family(stream, health.name.text, text_from(health.help), health.is_counter);
    fprintf(stream, "%s %" PRIu64 "\n", health.name.text, health.value);
}

static void write_prometheus(FILE *stream, const struct tally *tally)
{
    size_t next = 0;

    for (size_t i = 0; i < tally->schema->event_count; i++) {
        const struct schema_event *type = &tally->schema->events[i];
        size_t first = next;
        while (next < tally->total_count && tally->totals[next].event.type == type)
            next++;
        write_event(stream, tally, type, next > first ? &tally->totals[first] : NULL, next - first);
    }
    if (tally->scan_errors == 0) {
        write_own(stream, tally, METRIC_SESSIONS);
        write_own(stream, tally, METRIC_VISITORS);
    }
    for (enum metric_health_index i = 0; i < METRIC_HEALTH_COUNT; i++)
        write_own(stream, tally, i);
}

void format_prometheus_time(FILE *stream, const struct schema *schema, time_t now)
{
    struct metric_name name = metric_prefix(schema);
    size_t length = strlen(name.text);

    snprintf(name.text + length, sizeof name.text - length,
             "_usage_collector_last_success_timestamp_seconds");
    write_family(stream, name.text, TEXT("When these totals were read."), false);
    fprintf(stream, "%s %jd\n", name.text, (intmax_t)now);
}

const struct format format_prometheus = {"prometheus", write_prometheus,
                                         "_usage_collector_scan_errors "};
