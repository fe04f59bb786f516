/* The figures that a digest has room for, chosen from a history by what the schema declares. */
#pragma once

#include "history/history.h"

/* The title, the table's head, blank lines, the marks and the refusals take 7 more, for 30. */
enum { DIGEST_MAX_ROWS = 23 };

/* A count, or a rate of `count` in `whole`. Either may be HISTORY_NULL. */
struct digest_value {
    uint64_t count, whole;
};

struct digest_row {
    const char *label;
    struct text name; /* from the schema; it follows the label, and may be empty */
    bool is_rate;
    struct digest_value now, before;
};

struct digest_rows {
    const struct period *now, *before; /* `before` is NULL if there is only one period */
    struct digest_row rows[DIGEST_MAX_ROWS];
    size_t count;
    size_t funnel_count; /* how many of the schema's funnels are among the rows */
};

/* The history has a period. False if memory has run out. */
MUST_CHECK bool digest_rows_make(struct digest_rows *rows, const struct history *history);

/* The share of visits that finish a funnel, also for one that the rows have no room for. */
struct digest_row digest_funnel_row(const struct digest_rows *rows, const struct schema *schema,
                                    size_t funnel);
