/*
 * A visit is a run of one log's lines with no gap of more than 30 minutes. It also ends at midnight
 * UTC, so it lies in one day. A line that is earlier than those before it continues the visit, as
 * long as it is of the same day.
 */
#pragma once

#include "base/date.h"

enum { VISIT_GAP_SECONDS = 30 * 60 };

/* The last visit so far of a log. It is zeroed while the log has had none. */
struct visit {
    time_t latest; /* the latest time in it; 0 for lines with no real date */
};

static inline int visit_day(const struct visit *visit)
{
    return (int)(visit->latest / DATE_DAY_SECONDS);
}

/* Whether a line of that time would be part of the visit. */
static inline bool visit_takes_in(const struct visit *visit, time_t time)
{
    return time / DATE_DAY_SECONDS == visit_day(visit) && time - visit->latest <= VISIT_GAP_SECONDS;
}

/* Goes on to a line of that time, which may begin another visit. */
static inline void visit_advance(struct visit *visit, time_t time)
{
    if (time > visit->latest || !visit_takes_in(visit, time))
        visit->latest = time;
}
