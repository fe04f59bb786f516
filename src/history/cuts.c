#include "history/cuts.h"

#include <stdlib.h>
#include <sys/param.h>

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

static bool is_any_day(int day)
{
    (void)day;
    return true;
}

static bool starts_week(int day)
{
    return date_week_start(day) == day;
}

static bool starts_month(int day)
{
    return date_month_start(day) == day;
}

/* A day can have events and no visitor, as when the visitor's earlier log was deleted by hand. */
static bool is_active(const struct tally *tally, int day)
{
    const struct timeline *timelines = tally->figures.timelines;
    const struct row *totals = timeline_row(&timelines[TIMELINE_TOTALS], day);

    for (size_t i = 0; i < totals->length; i++)
        if (tally->total_of_entry[totals->cells[i].column] != ROW_NO_COLUMN)
            return true;
    return timeline_row(&timelines[TIMELINE_VISITORS], day)->length > 0;
}

static uint64_t sum_or_at_least(uint64_t count, uint64_t more, uint64_t least)
{
    count_up(&count, more);
    return MAX(count, least);
}

/* Whoever is new in the week, in the month or altogether cannot be among those counted so far. */
static void count_heads(struct headcount *heads, const struct tally *tally, int day)
{
    const struct row *row = timeline_row(&tally->figures.timelines[TIMELINE_VISITORS], day);
    uint64_t today = MAX(row_get(row, VISITORS_ACTIVE), (uint64_t)is_active(tally, day));

    heads->in_week = sum_or_at_least(starts_week(day) ? 0 : heads->in_week,
                                     row_get(row, VISITORS_ACTIVE_FIRST_IN_WEEK), today);
    heads->in_month = sum_or_at_least(starts_month(day) ? 0 : heads->in_month,
                                      row_get(row, VISITORS_ACTIVE_FIRST_IN_MONTH), today);
    heads->in_all = sum_or_at_least(heads->in_all, row_get(row, VISITORS_NEW),
                                    MAX(heads->in_week, heads->in_month));
}

static void set_cut(const struct cutter *cutter, int day, bool is_cut)
{
    cutter->cuts->is_cut[day - cutter->cuts->first] = is_cut;
}

/* Cuts the days from `from` to `to` at each bound where the part so far is empty or large enough.
 */
static void divide(const struct cutter *cutter, int from, int to, bool (*is_bound)(int day))
{
    struct headcount heads = {0};
    int last_active = from;
    int end_of_large = to; /* the last day of the last part that was large enough */

    for (int day = from; day <= to; day++) {
        count_heads(&heads, cutter->tally, day);
        if (is_active(cutter->tally, day))
            last_active = day;
        if ((day < to && !is_bound(day + 1)) ||
            (heads.in_all > 0 && heads.in_all < cutter->threshold))
            continue;
        if (heads.in_all > 0)
            end_of_large = day;
        set_cut(cutter, day + 1, true);
        heads = (struct headcount){0};
    }
    /* Too few are left over, so they join that part. The empty days after them need not. */
    for (int day = end_of_large + 1; heads.in_all > 0 && day <= to; day++)
        set_cut(cutter, day, day > last_active && is_bound(day));
}

static void divide_each_piece(const struct cutter *cutter, bool (*is_bound)(int day))
{
    const struct cuts *cuts = cutter->cuts;

    for (int from = cuts->first, to; from <= cuts->last; from = to + 1) {
        for (to = from; !cuts_allow(cuts, to + 1);)
            to++;
        divide(cutter, from, to, is_bound);
    }
}

static void find_ends(struct cuts *cuts, const struct tally *tally)
{
    const struct timeline *totals = &tally->figures.timelines[TIMELINE_TOTALS];

    for (int day = totals->start; day < totals->end; day++) {
        if (!is_active(tally, day))
            continue;
        cuts->last = day;
        if (cuts->first == DATE_NONE)
            cuts->first = day;
    }
}

bool cuts_find(struct cuts *cuts, const struct tally *tally, uint64_t threshold)
{
    const struct cutter cutter = {tally, threshold, cuts};
    struct headcount heads = {0};

    *cuts = (struct cuts){0};
    find_ends(cuts, tally);
    for (int day = cuts->first; day != DATE_NONE && day <= cuts->last; day++)
        count_heads(&heads, tally, day);
    if (heads.in_all == 0 || heads.in_all < threshold) {
        *cuts = (struct cuts){0};
        return true;
    }
    cuts->is_cut = calloc((size_t)(cuts->last - cuts->first) + 2, sizeof *cuts->is_cut);
    if (!cuts->is_cut)
        return false;
    divide_each_piece(&cutter, starts_week);
    divide_each_piece(&cutter, starts_month);
    divide_each_piece(&cutter, is_any_day);
    return true;
}

bool cuts_allow(const struct cuts *cuts, int day)
{
    return day <= cuts->first || day > cuts->last || cuts->is_cut[day - cuts->first];
}

void cuts_free(struct cuts *cuts)
{
    free(cuts->is_cut);
    *cuts = (struct cuts){0};
}
