/* The formats of `usagelog counts`. */
#pragma once

#include <stdio.h>

#include "tally/tally.h"

struct format {
    const char *name;
    void (*write)(FILE *stream, const struct tally *tally);
    /* The text that comes just before the value of scan_errors; NULL if the format has none. */
    const char *scan_errors_label;
};

extern const struct format format_table, format_json, format_csv, format_prometheus;

/* In any case. NULL if there is no such format. */
const struct format *format_find(struct text name);

/*
 * Writes an earlier output again, with a new value of scan_errors. False, with nothing written, if
 * `previous` has no such figure.
 */
MUST_CHECK bool format_amend(const struct format *format, FILE *stream, struct text previous,
                             uint64_t scan_errors);

/* Says when a file of Prometheus text was written, since a scrape of it over HTTP cannot tell. */
void format_prometheus_time(FILE *stream, const struct schema *schema, time_t now);

/*
 * The parts of each format that other outputs share. `values` are in the order of the type's
 * fields. For a whole event they are NULL, and for no event so is `type`.
 */

/* The members `event`, `fields` and `count`, with no braces around them. */
void format_json_total(FILE *stream, const struct event *event, uint64_t count);

/* The field names of a schema, so the columns do not depend on what was counted. */
struct csv_columns {
    const char *names[SCHEMA_MAX_EVENTS * SCHEMA_MAX_FIELDS];
    size_t count;
};

/*
 * Writes the headings `event`, the fields' names and `last`. `follows_bounds` says that the row
 * began with `from` and `to`. A field with one of those names, or with the name `last`, then gets a
 * heading such as "field.from".
 */
void format_csv_head(FILE *stream, struct csv_columns *columns, const struct schema *schema,
                     bool follows_bounds, const char *last);

/* Writes the cells of the event and its fields, each followed by a comma. */
void format_csv_event(FILE *stream, const struct csv_columns *columns,
                      const struct schema_event *type, const struct text *values);

struct table_widths {
    int count, event;
};

/*
 * Writes the headings, and returns the widths of the columns. `heading` is for the first column,
 * which is made wide enough for the largest of the `totals`.
 */
struct table_widths format_table_head(FILE *stream, const char *heading,
                                      const struct event_total *totals, size_t count);

/* Writes the rest of a row after its first column: the event, its fields and the line end. */
void format_table_event(FILE *stream, struct table_widths widths, const struct schema_event *type,
                        const struct text *values);
