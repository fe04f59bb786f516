/*
 * A total may be as large as UINT64_MAX, and must be printed exactly. jansson's integers stop at
 * INT64_MAX, so this file uses printf. No name or value needs escaping.
 */
#include <inttypes.h>

#include "counts/format.h"

#define SCAN_ERRORS_LABEL "  \"scan_errors\": "

void format_json_total(FILE *stream, const struct event *event, uint64_t count)
{
    const struct schema_event *type = event->type;

    fprintf(stream, "\"event\": \"%s\", \"fields\": {", type->name.data);
    for (size_t i = 0; i < type->field_count; i++)
        fprintf(stream, "%s\"%s\": \"%.*s\"", i > 0 ? ", " : "", type->fields[i].name.data,
                TEXT_ARGS(event->values[i]));
    fprintf(stream, "}, \"count\": %" PRIu64, count);
}

static void write_json(FILE *stream, const struct tally *tally)
{
    fprintf(stream, "{\n  \"service\": \"%s\",\n  \"totals\": [", tally->schema->service.data);
    for (size_t i = 0; i < tally->total_count; i++) {
        fputs(i > 0 ? ",\n    {" : "\n    {", stream);
        format_json_total(stream, &tally->totals[i].event, tally->totals[i].count);
        fputc('}', stream);
    }
    fputs(tally->total_count > 0 ? "\n  ],\n" : "],\n", stream);
    fprintf(stream, "  \"files_found\": %" PRIu64 ",\n", tally->live.logs);
    fprintf(stream, "  \"reclaimed_logs\": %" PRIu64 ",\n", tally->reclaimed_logs);
    fprintf(stream, "  \"parse_errors\": %" PRIu64 ",\n", tally->malformed_lines);
    fprintf(stream, SCAN_ERRORS_LABEL "%" PRIu64 "\n}\n", tally->scan_errors);
}

const struct format format_json = {"json", write_json, SCAN_ERRORS_LABEL};
