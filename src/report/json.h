/* A count, or a figure that may be withheld, in the report's JSON. */
#pragma once

#include <jansson.h>

#include "history/history.h"

/* jansson's integers are signed, so the very largest counts become reals. */
static inline json_t *report_count(uint64_t count)
{
    return count <= INT64_MAX ? json_integer((json_int_t)count) : json_real((double)count);
}

static inline json_t *report_count_or_null(uint64_t figure)
{
    return figure == HISTORY_NULL ? json_null() : report_count(figure);
}

static inline json_t *report_count_or_withheld(uint64_t figure)
{
    return figure == HISTORY_NULL ? json_string("withheld") : report_count(figure);
}
