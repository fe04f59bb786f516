/* A column for each field name in the schema, so the columns do not depend on what was counted. */
#include <inttypes.h>

#include "tally/format.h"

/* The first field name that sorts after `previous`, or NULL. */
static const char *next_column(const struct schema *schema, const char *previous)
{
    const char *next = NULL;

    for (size_t i = 0; i < schema->event_count; i++) {
        for (size_t j = 0; j < schema->events[i].field_count; j++) {
            const char *name = schema->events[i].fields[j].name.data;
            if (strcmp(name, previous) > 0 && (!next || strcmp(name, next) < 0))
                next = name;
        }
    }
    return next;
}

/* No value needs quotes, but a spreadsheet takes one that starts with a sign for a formula. */
static void write_cell(FILE *stream, const struct event *event, const char *column)
{
    const struct schema_field *field = schema_find_field(event->type, text_from(column));
    struct text value = field ? event->values[field - event->type->fields] : TEXT("");
    bool is_signed = value.length > 0 && (value.data[0] == '+' || value.data[0] == '-');

    fprintf(stream, ",%s%.*s", is_signed ? "'" : "", TEXT_ARGS(value));
}

static void write_csv(FILE *stream, const struct tally *tally)
{
    const char *columns[SCHEMA_MAX_EVENTS * SCHEMA_MAX_FIELDS];
    size_t column_count = 0;

    fputs("event", stream);
    for (const char *column = ""; (column = next_column(tally->schema, column));) {
        columns[column_count++] = column;
        fprintf(stream, ",%s", column);
    }
    fputs(",count\n", stream);
    for (size_t i = 0; i < tally->total_count; i++) {
        fputs(tally->totals[i].event.type->name.data, stream);
        for (size_t j = 0; j < column_count; j++)
            write_cell(stream, &tally->totals[i].event, columns[j]);
        fprintf(stream, ",%" PRIu64 "\n", tally->totals[i].count);
    }
}

const struct format format_csv = {"csv", write_csv, NULL};
