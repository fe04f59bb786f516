#include <inttypes.h>

#include "counts/format.h"

/* The first field name that sorts after `previous`, or NULL. */
static const char *next_column(const struct schema *schema, const char *previous)
{
    const char *next = NULL;

    for (size_t i = 0; i < schema->event_count; i++) {
        const struct schema_field *field = schema_next_field(&schema->events[i], previous);
        if (field && (!next || strcmp(field->name.data, next) < 0))
            next = field->name.data;
    }
    return next;
}

/* No value needs quotes, but a spreadsheet takes one that starts with a sign for a formula. */
static void write_cell(FILE *stream, struct text value)
{
    bool is_signed = value.length > 0 && (value.data[0] == '+' || value.data[0] == '-');

    fprintf(stream, "%s%.*s,", is_signed ? "'" : "", TEXT_ARGS(value));
}

void format_csv_head(FILE *stream, struct csv_columns *columns, const struct schema *schema,
                     bool follows_bounds, const char *last)
{
    columns->count = 0;
    fputs("event", stream);
    for (const char *column = ""; (column = next_column(schema, column));) {
        columns->names[columns->count++] = column;
        bool clashes = follows_bounds && (strcmp(column, "from") == 0 ||
                                          strcmp(column, "to") == 0 || strcmp(column, last) == 0);
        fprintf(stream, ",%s%s", clashes ? "field." : "", column);
    }
    fprintf(stream, ",%s\n", last);
}

void format_csv_event(FILE *stream, const struct csv_columns *columns,
                      const struct schema_event *type, const struct text *values)
{
    write_cell(stream, type ? type->name : TEXT(""));
    for (size_t i = 0; i < columns->count; i++) {
        const struct schema_field *field =
            type && values ? schema_find_field(type, text_from(columns->names[i])) : NULL;
        write_cell(stream, field ? values[field - type->fields] : TEXT(""));
    }
}

static void write_csv(FILE *stream, const struct tally *tally)
{
    struct csv_columns columns;

    format_csv_head(stream, &columns, tally->schema, false, "count");
    for (size_t i = 0; i < tally->total_count; i++) {
        const struct event_total *total = &tally->totals[i];
        format_csv_event(stream, &columns, total->event.type, total->event.values);
        fprintf(stream, "%" PRIu64 "\n", total->count);
    }
}

const struct format format_csv = {"csv", write_csv, NULL};
