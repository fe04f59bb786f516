#include <inttypes.h>

#include "tally/format.h"
#include "tally/metrics.h"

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

static void write_sample(FILE *stream, const char *name, const struct tally_total *total)
{
    struct metric_label labels[SCHEMA_MAX_FIELDS];
    size_t count = metric_labels(&total->event, labels);

    fputs(name, stream);
    for (size_t i = 0; i < count; i++)
        fprintf(stream, "%c%s=\"%.*s\"", i == 0 ? '{' : ',', labels[i].name.data,
                TEXT_ARGS(labels[i].value));
    fprintf(stream, "%s %" PRIu64 "\n", count > 0 ? "}" : "", total->count);
}

static void write_prometheus(FILE *stream, const struct tally *tally)
{
    for (size_t i = 0; i < tally->total_count; i++) {
        const struct schema_event *type = tally->totals[i].event.type;
        struct metric_name name = metric_event_name(tally->schema, type);
        struct text help = text_trim(type->description);
        if (i == 0 || type != tally->totals[i - 1].event.type)
            write_family(stream, name.text, help.length > 0 ? help : TEXT("Events counted."), true);
        write_sample(stream, name.text, &tally->totals[i]);
    }
    for (enum metric_health_index i = 0; i < METRIC_HEALTH_COUNT; i++) {
        struct metric_health health = metric_health(tally, i);
        write_family(stream, health.name.text, text_from(health.help), health.is_counter);
        fprintf(stream, "%s %" PRIu64 "\n", health.name.text, health.value);
    }
}

const struct format format_prometheus = {"prometheus", write_prometheus,
                                         "_usage_collector_scan_errors "};
