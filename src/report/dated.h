/* The report's `history`: periods, cohorts and funnels, in the compact form of report/data.h. */
#pragma once

#include <jansson.h>

#include "history/history.h"

/*
 * `by` is one history in each unit. Periods that reach `today` are counted as unfinished; that day
 * itself is not told. A new reference, or NULL if memory ran out.
 */
MUST_CHECK json_t *dated_describe(const struct history by[HISTORY_UNIT_COUNT], int today);
