#include "history/calendar.h"

#include <sys/param.h>

const char *calendar_unit_name(enum history_unit unit)
{
    static const char *const names[HISTORY_UNIT_COUNT] = {"day", "week", "month"};

    return names[unit];
}

int calendar_start(enum history_unit unit, int day)
{
    if (unit == HISTORY_MONTH)
        return date_month_start(day);
    return unit == HISTORY_WEEK ? date_week_start(day) : day;
}

static int start_of_next(enum history_unit unit, int day)
{
    if (unit == HISTORY_MONTH)
        return date_next_month_start(day);
    return unit == HISTORY_WEEK ? date_week_start(day) + DATE_WEEK_DAYS : day + 1;
}

bool calendar_is_whole(enum history_unit unit, int from, int to)
{
    return from == calendar_start(unit, from) && to + 1 == start_of_next(unit, from);
}

/* The cut that is nearest to a day between the first event's and the last's. */
static int nearest_cut(const struct cuts *cuts, int day)
{
    for (int distance = 0;; distance++) {
        if (cuts_allow(cuts, day - distance))
            return day - distance;
        if (cuts_allow(cuts, day + distance))
            return day + distance;
    }
}

int calendar_end_of_period(const struct cuts *cuts, enum history_unit unit, int from)
{
    for (int bound = start_of_next(unit, from);; bound = start_of_next(unit, bound)) {
        if (bound > cuts->last)
            return bound - 1;
        int cut = unit == HISTORY_MONTH ? nearest_cut(cuts, bound) : bound;
        if (cuts_allow(cuts, cut) && cut > MAX(from, cuts->first) && cut <= cuts->last)
            return cut - 1;
    }
}
