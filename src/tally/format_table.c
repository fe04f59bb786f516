#include <inttypes.h>
#include <sys/param.h>

#include "tally/format.h"

#define SCAN_ERRORS_LABEL "Scan errors:      "

static void write_total(FILE *stream, const struct tally_total *total, int count_width,
                        int event_width)
{
    const struct schema_event *type = total->event.type;

    fprintf(stream, "%*" PRIu64 "  %-*s", count_width, total->count,
            type->field_count > 0 ? event_width + 1 : 0, type->name.data);
    for (size_t i = 0; i < type->field_count; i++)
        fprintf(stream, " %s=%.*s", type->fields[i].name.data, TEXT_ARGS(total->event.values[i]));
    fputc('\n', stream);
}

static void write_totals(FILE *stream, const struct tally *tally)
{
    int count_width = (int)strlen("COUNT");
    int event_width = (int)strlen("EVENT");

    for (size_t i = 0; i < tally->total_count; i++) {
        int digits = snprintf(NULL, 0, "%" PRIu64, tally->totals[i].count);
        count_width = MAX(count_width, digits);
        event_width = MAX(event_width, (int)tally->totals[i].event.type->name.length);
    }
    fprintf(stream, "%*s  %-*s  FIELDS\n", count_width, "COUNT", event_width, "EVENT");
    for (size_t i = 0; i < tally->total_count; i++)
        write_total(stream, &tally->totals[i], count_width, event_width);
}

static void write_table(FILE *stream, const struct tally *tally)
{
    if (tally->total_count > 0)
        write_totals(stream, tally);
    else
        fputs("No events were counted.\n", stream);
    fprintf(stream, "\nLive logs:        %" PRIu64 "\n", tally->live.logs);
    fprintf(stream, "Reclaimed logs:   %" PRIu64 "\n", tally->reclaimed_logs);
    fprintf(stream, "Malformed lines:  %" PRIu64 "\n", tally->malformed_lines);
    fprintf(stream, SCAN_ERRORS_LABEL "%" PRIu64 "\n", tally->scan_errors);
}

const struct format format_table = {"table", write_table, SCAN_ERRORS_LABEL};
