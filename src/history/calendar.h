/* Periods by day, week or month. Each begins where history/bounds.h allows. */
#pragma once

#include "history/bounds.h"

enum history_unit { HISTORY_DAY, HISTORY_WEEK, HISTORY_MONTH, HISTORY_UNIT_COUNT };

/* "day", "week" or "month". */
const char *calendar_unit_name(enum history_unit unit);

/* The first day of the unit that `day` is in. */
int calendar_start(enum history_unit unit, int day);

/* Whether the days from `from` to `to` are just one of that unit. */
bool calendar_is_whole(enum history_unit unit, int from, int to);

/*
 * The last day of the period that begins at `from`. Days and weeks with no bound between them are
 * joined. A month ends at the nearest bound instead, or a site with quiet days would have few
 * months.
 */
int calendar_end_of_period(const struct bounds *bounds, enum history_unit unit, int from);
