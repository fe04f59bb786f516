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

/* The bound that is nearest to a day between the first event's and the last's. */
static int nearest_bound(const struct bounds *bounds, int day)
{
    for (int distance = 0;; distance++) {
        if (bounds_allow(bounds, day - distance))
            return day - distance;
        if (bounds_allow(bounds, day + distance))
            return day + distance;
    }
}

int calendar_end_of_period(const struct bounds *bounds, enum history_unit unit, int from)
{
    for (int next = start_of_next(unit, from);; next = start_of_next(unit, next)) {
        if (next > bounds->last)
            return next - 1;
        int bound = unit == HISTORY_MONTH ? nearest_bound(bounds, next) : next;
        if (bounds_allow(bounds, bound) && bound > MAX(from, bounds->first) &&
            bound <= bounds->last)
            return bound - 1;
    }
}
