/* Periods by day, week or month, with their bounds at the cuts. */
#pragma once

#include "history/cuts.h"

enum history_unit { HISTORY_DAY, HISTORY_WEEK, HISTORY_MONTH, HISTORY_UNIT_COUNT };

/* "day", "week" or "month". */
const char *calendar_unit_name(enum history_unit unit);

/* The first day of the unit that `day` is in. */
int calendar_start(enum history_unit unit, int day);

/* Whether the days from `from` to `to` are just one of that unit. */
bool calendar_is_whole(enum history_unit unit, int from, int to);

/*
 * The last day of the period that begins at `from`. Days and weeks with no cut between them are
 * joined. A month ends at the nearest cut instead, or a site with quiet days would have few months.
 */
int calendar_end_of_period(const struct cuts *cuts, enum history_unit unit, int from);
