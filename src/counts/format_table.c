#include <inttypes.h>
#include <sys/param.h>

#include "counts/format.h"

#define SCAN_ERRORS_LABEL "Scan errors:      "

struct table_widths format_table_head(FILE *stream, const char *heading,
                                      const struct event_total *totals, size_t count)
{
    struct table_widths widths = {(int)strlen(heading), strlen("EVENT")};

    for (size_t i = 0; i < count; i++) {
        widths.count = MAX(widths.count, snprintf(NULL, 0, "%" PRIu64, totals[i].count));
        widths.event = MAX(widths.event, (int)totals[i].event.type->name.length);
    }
    fprintf(stream, "%*s  %-*s  FIELDS\n", widths.count, heading, widths.event, "EVENT");
    return widths;
}

void format_table_event(FILE *stream, struct table_widths widths, const struct schema_event *type,
                        const struct text *values)
{
    size_t count = type && values ? type->field_count : 0;

    fprintf(stream, "  %-*s", count > 0 ? widths.event + 1 : 0, type ? type->name.data : "(all)");
    for (size_t i = 0; i < count; i++)
        fprintf(stream, " %s=%.*s", type->fields[i].name.data, TEXT_ARGS(values[i]));
    fputc('\n', stream);
}

static void write_totals(FILE *stream, const struct tally *tally)
{
    struct table_widths widths =
        format_table_head(stream, "COUNT", tally->totals, tally->total_count);

    for (size_t i = 0; i < tally->total_count; i++) {
        const struct event_total *total = &tally->totals[i];
        fprintf(stream, "%*" PRIu64, widths.count, total->count);
        format_table_event(stream, widths, total->event.type, total->event.values);
    }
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
