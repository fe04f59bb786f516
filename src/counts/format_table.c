#include <inttypes.h>
#include <sys/param.h>

#include "counts/format.h"

#define SCAN_ERRORS_LABEL "Scan errors:      "

struct table_widths format_table_head(FILE *stream, const struct tally *tally)
{
    struct table_widths widths = {strlen("COUNT"), strlen("EVENT")};

    for (size_t i = 0; i < tally->total_count; i++) {
        int digits = snprintf(NULL, 0, "%" PRIu64, tally->totals[i].count);
        widths.count = MAX(widths.count, digits);
        widths.event = MAX(widths.event, (int)tally->totals[i].event.type->name.length);
    }
    fprintf(stream, "%*s  %-*s  FIELDS\n", widths.count, "COUNT", widths.event, "EVENT");
    return widths;
}

void format_table_total(FILE *stream, struct table_widths widths, const struct event *event,
                        uint64_t count)
{
    const struct schema_event *type = event->type;

    fprintf(stream, "%*" PRIu64 "  %-*s", widths.count, count,
            type->field_count > 0 ? widths.event + 1 : 0, type->name.data);
    for (size_t i = 0; i < type->field_count; i++)
        fprintf(stream, " %s=%.*s", type->fields[i].name.data, TEXT_ARGS(event->values[i]));
    fputc('\n', stream);
}

static void write_totals(FILE *stream, const struct tally *tally)
{
    struct table_widths widths = format_table_head(stream, tally);

    for (size_t i = 0; i < tally->total_count; i++)
        format_table_total(stream, widths, &tally->totals[i].event, tally->totals[i].count);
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
