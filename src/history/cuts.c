#include "history/cuts.h"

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

struct cutter {
    const struct tally *tally;
    uint64_t threshold;
    struct cuts *cuts;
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

/* Whoever is new in the week, in the month or altogether cannot be among those counted so far. */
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

static uint64_t count_visitors(const struct cutter *cutter, int start, int end)
{
    return add_days(&(struct headcount){0}, cutter->tally, start, end);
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
static bool suits(const struct cutter *cutter, unsigned division, int monday, int end)
{
    for (int start = monday, next; start < end; start = next) {
        next = end_of_part(division, monday, start);
        uint64_t visitors = count_visitors(cutter, start, next);
        if (visitors < cutter->threshold && (visitors > 0 || next > start + 1))
            return false;
    }
    return true;
}

/* Makes the division's cuts before `end`, and takes away any others of that week. */
static void apply(const struct cutter *cutter, unsigned division, int monday, int end)
{
    for (int day = monday; day < monday + DATE_WEEK_DAYS; day++)
        cutter->cuts->is_cut[day - cutter->cuts->monday] =
            day < end && division & 1U << (day - monday);
}

/* For a week that has nobody or enough, which some division therefore suits. */
static void divide(const struct cutter *cutter, int monday)
{
    int end = monday + DATE_WEEK_DAYS;
    size_t i = 0;

    while (i + 1 < COUNT_OF(divisions) && !suits(cutter, divisions[i], monday, end))
        i++;
    apply(cutter, divisions[i], monday, end);
}

/* The start of the last part that has enough, or DATE_NONE. */
static int last_large_part(const struct cutter *cutter, unsigned division, int monday)
{
    int found = DATE_NONE;

    for (int start = monday, next; start < monday + DATE_WEEK_DAYS; start = next) {
        next = end_of_part(division, monday, start);
        if (count_visitors(cutter, start, next) >= cutter->threshold)
            found = start;
    }
    return found;
}

/* Divides the last week that has enough anew, so that too few after it, up to `end`, join it. */
static void divide_last(const struct cutter *cutter, int monday, int end)
{
    for (size_t i = 0; i < COUNT_OF(divisions); i++) {
        int start = last_large_part(cutter, divisions[i], monday);
        if (start == DATE_NONE)
            continue;
        uint64_t later = count_visitors(cutter, end_of_part(divisions[i], monday, start), end);
        int divided_to = later > 0 ? start + 1 : monday + DATE_WEEK_DAYS;
        if (later < cutter->threshold && suits(cutter, divisions[i], monday, divided_to)) {
            apply(cutter, divisions[i], monday, divided_to);
            return;
        }
    }
}

/* Joining weeks */

/* The last run of weeks that has enough. Zeroed if there is none. */
struct run {
    int start, end;
};

static struct run join_weeks(const struct cutter *cutter, int end)
{
    struct cuts *cuts = cutter->cuts;
    struct headcount gathered = {0};
    struct run last = {0};

    for (int start = cuts->monday, monday = start; monday < end; monday += DATE_WEEK_DAYS) {
        int next = monday + DATE_WEEK_DAYS;
        bool follows_nobody = gathered.in_all == 0;
        if (add_days(&gathered, cutter->tally, monday, next) < cutter->threshold)
            continue;
        cuts->is_cut[start - cuts->monday] = true;
        for (int alone = start; follows_nobody && alone < next; alone += DATE_WEEK_DAYS)
            divide(cutter, alone);
        last = (struct run){follows_nobody ? monday : start, next};
        gathered = (struct headcount){0};
        start = next;
    }
    return last;
}

/* Gives the cuts the whole weeks from the first active day to the last before `end`, uncut. */
static bool cover_weeks(struct cuts *cuts, const struct tally *tally, int end)
{
    const struct timeline *visits = &tally->days[DAYS_VISITS];

    *cuts = (struct cuts){0};
    for (int day = visits->start; day < MIN(visits->end, end); day++) {
        if (!is_active(tally, day))
            continue;
        cuts->last = date_week_start(day) + DATE_WEEK_DAYS - 1;
        if (cuts->first == DATE_NONE)
            cuts->first = cuts->monday = date_week_start(day);
    }
    cuts->is_cut = calloc((size_t)(cuts->last - cuts->first) + 1, sizeof *cuts->is_cut);
    return cuts->is_cut != NULL;
}

static bool is_empty_part(const struct cutter *cutter, int day)
{
    return cuts_allow(cutter->cuts, day) && cuts_allow(cutter->cuts, day + 1) &&
           !is_active(cutter->tally, day);
}

/* Makes the cuts of the first two rules, up to the end of the last run that has enough. */
static struct run cut_weeks(const struct cutter *cutter)
{
    struct cuts *cuts = cutter->cuts;
    struct run last = cuts->first == DATE_NONE ? (struct run){0} : join_weeks(cutter, cuts->last);

    if (last.end == DATE_NONE)
        cuts_free(cuts);
    return last;
}

static void skip_empty_start(const struct cutter *cutter)
{
    while (is_empty_part(cutter, cutter->cuts->first))
        cutter->cuts->first++;
}

bool cuts_find(struct cuts *cuts, const struct tally *tally, uint64_t threshold)
{
    const struct cutter cutter = {tally, threshold, cuts};

    if (!cover_weeks(cuts, tally, DATE_LAST + 1))
        return false;
    struct run last = cut_weeks(&cutter);
    if (last.end == DATE_NONE)
        return true;
    if (last.end - last.start == DATE_WEEK_DAYS)
        divide_last(&cutter, last.start, cuts->last + 1);
    skip_empty_start(&cutter);
    while (is_empty_part(&cutter, cuts->last))
        cuts->last--;
    return true;
}

bool cuts_find_sealed(struct cuts *cuts, const struct tally *tally, uint64_t threshold, int end)
{
    const struct cutter cutter = {tally, threshold, cuts};

    if (!cover_weeks(cuts, tally, end))
        return false;
    struct run last = cut_weeks(&cutter);
    if (last.end == DATE_NONE)
        return true;
    cuts->last = last.end - 1;
    skip_empty_start(&cutter);
    return true;
}

bool cuts_allow(const struct cuts *cuts, int day)
{
    return day <= cuts->first || day > cuts->last || cuts->is_cut[day - cuts->monday];
}

void cuts_free(struct cuts *cuts)
{
    free(cuts->is_cut);
    *cuts = (struct cuts){0};
}
