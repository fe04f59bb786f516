/* A period's rows in the table of visits, as far as the history's selection has them. */
#pragma once

#include "history/history.h"

struct visit_row {
    const struct schema_event *type; /* NULL in the row of all visits */
    const struct text *values;       /* in the order of its fields; NULL for the whole event */
    uint64_t visits;
};

/* To start before the first row, zero it and set `history` and `period`. */
struct visit_rows {
    const struct history *history;
    const struct period *period;
    bool has_begun;
    size_t next_event; /* in the schema */
    size_t next_cell;  /* of the period's totals */
};

/* All visits come first, and each event before its combinations. False after the last. */
MUST_CHECK bool visit_rows_next(struct visit_rows *rows, struct visit_row *row);
