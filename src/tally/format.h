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
