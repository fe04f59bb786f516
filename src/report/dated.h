/* The report's `history`: periods, cohorts and funnels, in the compact form of report/data.h. */
#pragma once

#include <jansson.h>

#include "history/history.h"

/*
 * `by` has a history for each unit. A period that includes `today` is marked as unfinished, but the
 * date of `today` is not written. A new reference, or NULL if memory ran out.
 */
MUST_CHECK json_t *dated_describe(const struct history by[HISTORY_UNIT_COUNT], int today);
