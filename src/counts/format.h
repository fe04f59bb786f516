/* The formats of `usagelog counts`. */
#pragma once

#include <stdio.h>

#include "tally/tally.h"

struct format {
    const char *name;
    void (*write)(FILE *stream, const struct tally *tally);
    /* What comes just before the last figure that it writes, scan_errors; NULL if it has none. */
    const char *scan_errors_label;
};

extern const struct format format_table, format_json, format_csv, format_prometheus;

/* In any case. NULL if there is no such format. */
const struct format *format_find(struct text name);

/* Writes an `earlier` output again with a new scan_errors. False, with nothing written, if it
   has no such figure. */
MUST_CHECK bool format_amend(const struct format *format, FILE *stream, struct text earlier,
                             uint64_t scan_errors);

/* Says when a file of Prometheus text was written, since a scrape of it over HTTP cannot tell. */
void format_prometheus_time(FILE *stream, const struct schema *schema, time_t now);

/* One total in each format, for other outputs to share. Only JSON's has no line end. */

void format_json_total(FILE *stream, const struct event *event, uint64_t count);

/* The field names of a schema, so the columns do not depend on what was counted. */
struct csv_columns {
    const char *names[SCHEMA_MAX_EVENTS * SCHEMA_MAX_FIELDS];
    size_t count;
};

/* After the columns `from` and `to`, a field with such a name is headed "field.from". */
void format_csv_head(FILE *stream, struct csv_columns *columns, const struct schema *schema,
                     bool follows_bounds);
void format_csv_total(FILE *stream, const struct csv_columns *columns, const struct event *event,
                      uint64_t count);

struct table_widths {
    int count, event;
};

struct table_widths format_table_head(FILE *stream, const struct tally *tally);
void format_table_total(FILE *stream, struct table_widths widths, const struct event *event,
                        uint64_t count);
