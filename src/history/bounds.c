#include "history/bounds.h"

#include <stdlib.h>
#include <sys/param.h>

/* The ways to divide a week, as the days on which a part begins. */
enum { MON = 1, TUE = 2, WED = 4, THU = 8, FRI = 16, SAT = 32, SUN = 64 };

static const unsigned divisions[] = {
    MON | TUE | WED | THU | FRI | SAT | SUN,
    MON | TUE | WED | THU | FRI | SAT,
    MON | TUE | WED | THU | FRI,
    MON | FRI,
    MON,
};

struct search {
    const struct tally *tally;
    uint64_t threshold;
    struct bounds *bounds;
};

/* The fewest different visitors that a run of days can have had. 0 only if it had no event. */
struct headcount {
    uint64_t in_week, in_month; /* of the run's days in its last week, and month */
    uint64_t in_all;
};

/* Counting visitors */

/* A day can have events and no visitor, as when the visitor's earlier log was deleted by hand. */
static bool is_active(const struct tally *tally, int day)
{
    return timeline_row(&tally->days[DAYS_VISITS], day)->length > 0;
}

static uint64_t sum_or_at_least(uint64_t count, uint64_t more, uint64_t least)
{
    return MAX(count_sum(count, more), least);
}

/*
 * A visitor who is new in the week, in the month or altogether cannot have been counted on an
 * earlier day of it, so those can safely be added.
 */
static void add_day(struct headcount *heads, const struct tally *tally, int day)
{
    const struct row *row = timeline_row(&tally->days[DAYS_VISITORS], day);
    uint64_t today = MAX(row_get(row, VISITORS_ACTIVE), (uint64_t)is_active(tally, day));

    heads->in_week = sum_or_at_least(date_week_start(day) == day ? 0 : heads->in_week,
                                     row_get(row, VISITORS_ACTIVE_FIRST_IN_WEEK), today);
    heads->in_month = sum_or_at_least(date_month_start(day) == day ? 0 : heads->in_month,
                                      row_get(row, VISITORS_ACTIVE_FIRST_IN_MONTH), today);
    heads->in_all = sum_or_at_least(heads->in_all, row_get(row, VISITORS_NEW),
                                    MAX(heads->in_week, heads->in_month));
}

/* Here and below, a run of days goes from `start` up to `end`, which is not one of them. */
static uint64_t add_days(struct headcount *heads, const struct tally *tally, int start, int end)
{
    for (int day = start; day < end; day++)
        add_day(heads, tally, day);
    return heads->in_all;
}

static uint64_t count_visitors(const struct search *search, int start, int end)
{
    return add_days(&(struct headcount){0}, search->tally, start, end);
}

/* Dividing a week */

static int end_of_part(unsigned division, int monday, int start)
{
    int end = start + 1;

    while (end < monday + DATE_WEEK_DAYS && !(division & 1U << (end - monday)))
        end++;
    return end;
}

/* Whether all the parts that begin before `end` may be shown. */
static bool suits(const struct search *search, unsigned division, int monday, int end)
{
    for (int start = monday, next; start < end; start = next) {
        next = end_of_part(division, monday, start);
        uint64_t visitors = count_visitors(search, start, next);
        if (visitors < search->threshold && (visitors > 0 || next > start + 1))
            return false;
    }
    return true;
}

/* Makes the division's bounds before `end`, and takes away any others of that week. */
static void apply(const struct search *search, unsigned division, int monday, int end)
{
    for (int day = monday; day < monday + DATE_WEEK_DAYS; day++)
        search->bounds->is_bound[day - search->bounds->monday] =
            day < end && division & 1U << (day - monday);
}

/*
 * Divides a week in the first way that suits. The week has nobody or enough, so at worst it stays
 * whole.
 */
static void divide(const struct search *search, int monday)
{
    int end = monday + DATE_WEEK_DAYS;
    size_t i = 0;

    while (i + 1 < COUNT_OF(divisions) && !suits(search, divisions[i], monday, end))
        i++;
    apply(search, divisions[i], monday, end);
}

/* The start of the last part that has enough, or DATE_NONE. */
static int last_large_part(const struct search *search, unsigned division, int monday)
{
    int found = DATE_NONE;

    for (int start = monday, next; start < monday + DATE_WEEK_DAYS; start = next) {
        next = end_of_part(division, monday, start);
        if (count_visitors(search, start, next) >= search->threshold)
            found = start;
    }
    return found;
}

/*
 * Rule 3: divides the last week that has enough again, so that its last large part takes in the few
 * visitors from there up to `end`.
 */
static void divide_last(const struct search *search, int monday, int end)
{
    for (size_t i = 0; i < COUNT_OF(divisions); i++) {
        int start = last_large_part(search, divisions[i], monday);
        if (start == DATE_NONE)
            continue;
        uint64_t later = count_visitors(search, end_of_part(divisions[i], monday, start), end);
        int divided_to = later > 0 ? start + 1 : monday + DATE_WEEK_DAYS;
        if (later < search->threshold && suits(search, divisions[i], monday, divided_to)) {
            apply(search, divisions[i], monday, divided_to);
            return;
        }
    }
}

/* Joining weeks */

/* The last run of weeks that has enough. Zeroed if there is none. */
struct run {
    int start, end;
};

static struct run join_weeks(const struct search *search, int end)
{
    struct bounds *bounds = search->bounds;
    struct headcount gathered = {0};
    struct run last = {0};

    for (int start = bounds->monday, monday = start; monday < end; monday += DATE_WEEK_DAYS) {
        int next = monday + DATE_WEEK_DAYS;
        bool follows_nobody = gathered.in_all == 0;
        if (add_days(&gathered, search->tally, monday, next) < search->threshold)
            continue;
        bounds->is_bound[start - bounds->monday] = true;
        for (int alone = start; follows_nobody && alone < next; alone += DATE_WEEK_DAYS)
            divide(search, alone);
        last = (struct run){follows_nobody ? monday : start, next};
        gathered = (struct headcount){0};
        start = next;
    }
    return last;
}

/*
 * Sets `first` and `last` to whole weeks that cover all active days before `end`, with no bound
 * yet.
 */
static bool cover_weeks(struct bounds *bounds, const struct tally *tally, int end)
{
    const struct timeline *visits = &tally->days[DAYS_VISITS];

    *bounds = (struct bounds){0};
    for (int day = visits->start; day < MIN(visits->end, end); day++) {
        if (!is_active(tally, day))
            continue;
        bounds->last = date_week_start(day) + DATE_WEEK_DAYS - 1;
        if (bounds->first == DATE_NONE)
            bounds->first = bounds->monday = date_week_start(day);
    }
    bounds->is_bound = calloc((size_t)(bounds->last - bounds->first) + 1, sizeof *bounds->is_bound);
    return bounds->is_bound != NULL;
}

static bool is_empty_part(const struct search *search, int day)
{
    return bounds_allow(search->bounds, day) && bounds_allow(search->bounds, day + 1) &&
           !is_active(search->tally, day);
}

/* Makes the bounds of the first two rules, up to the end of the last run that has enough. */
static struct run find_weekly_bounds(const struct search *search)
{
    struct bounds *bounds = search->bounds;
    struct run last =
        bounds->first == DATE_NONE ? (struct run){0} : join_weeks(search, bounds->last);

    if (last.end == DATE_NONE)
        bounds_free(bounds);
    return last;
}

static void skip_empty_start(const struct search *search)
{
    while (is_empty_part(search, search->bounds->first))
        search->bounds->first++;
}

bool bounds_find(struct bounds *bounds, const struct tally *tally, uint64_t threshold)
{
    const struct search search = {tally, threshold, bounds};

    if (!cover_weeks(bounds, tally, DATE_LAST + 1))
        return false;
    struct run last = find_weekly_bounds(&search);
    if (last.end == DATE_NONE)
        return true;
    if (last.end - last.start == DATE_WEEK_DAYS)
        divide_last(&search, last.start, bounds->last + 1);
    skip_empty_start(&search);
    while (is_empty_part(&search, bounds->last))
        bounds->last--;
    return true;
}

bool bounds_find_sealed(struct bounds *bounds, const struct tally *tally, uint64_t threshold,
                        int end)
{
    const struct search search = {tally, threshold, bounds};

    if (!cover_weeks(bounds, tally, end))
        return false;
    struct run last = find_weekly_bounds(&search);
    if (last.end == DATE_NONE)
        return true;
    bounds->last = last.end - 1;
    skip_empty_start(&search);
    return true;
}

bool bounds_allow(const struct bounds *bounds, int day)
{
    return day <= bounds->first || day > bounds->last || bounds->is_bound[day - bounds->monday];
}

void bounds_free(struct bounds *bounds)
{
    free(bounds->is_bound);
    *bounds = (struct bounds){0};
}
