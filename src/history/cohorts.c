#include "history/cohorts.h"

#include <sys/param.h>

#include "base/array.h"

static uint64_t shown(const struct history *history, uint64_t visitors)
{
    return history->threshold > 1 && visitors < history->threshold ? HISTORY_NULL : visitors;
}

/*
 * How many later weeks can be shown. If a cohort spans several weeks, so does each of its cells. A
 * sealed history shows a cell only when the last of those has ended.
 */
static size_t count_weeks(const struct history *history, const struct bounds *bounds, int from,
                          int to)
{
    int start = history->request.is_sealed ? date_week_start(to) : from;

    return (size_t)MIN((date_week_start(bounds->last) - start) / DATE_WEEK_DAYS,
                       FIGURES_COHORT_WEEKS);
}

static bool knows_engaged(const struct tally *tally, int from, int to)
{
    return tally->schema->roles.view_engaged.event &&
           timeline_sum(&tally->days[DAYS_VISITORS], from, to, VISITORS_ENGAGED) != TALLY_UNKNOWN;
}

static struct cohort find_cohort(const struct history *history, const struct tally *tally,
                                 const struct bounds *bounds, int from, int to)
{
    const struct timeline *days = tally->days;
    struct cohort cohort = {
        .from = from,
        .to = to,
        .visitors = timeline_sum(&days[DAYS_VISITORS], from, to, VISITORS_NEW),
        .week_count = count_weeks(history, bounds, from, to),
    };

    for (uint32_t week = 0; week < cohort.week_count; week++) {
        int later = (int)(week + 1) * DATE_WEEK_DAYS;
        cohort.returned[week] = shown(history, timeline_sum(&days[DAYS_RETURNED], from, to, week));
        cohort.engaged[week] =
            knows_engaged(tally, from + later, to + later)
                ? shown(history, timeline_sum(&days[DAYS_RETURNED_ENGAGED], from, to, week))
                : HISTORY_NULL;
    }
    return cohort;
}

static bool append(struct history *history, size_t *capacity, struct cohort cohort)
{
    struct cohort *cohorts =
        array_make_room(history->cohorts, history->cohort_count, capacity, sizeof *cohorts);

    if (!cohorts)
        return false;
    history->cohorts = cohorts;
    cohorts[history->cohort_count++] = cohort;
    return true;
}

/*
 * Going forward, it gathers the periods of `--by week` until they have enough newcomers. Too few at
 * the very end join the last cohort, or are left out of a sealed history.
 */
bool cohorts_add(struct history *history, const struct tally *tally, const struct bounds *bounds)
{
    const struct timeline *visitors = &tally->days[DAYS_VISITORS];
    uint64_t later = timeline_sum(visitors, bounds->first, bounds->last, VISITORS_NEW);
    uint64_t gathered = 0;
    size_t capacity = 0;
    int start = DATE_NONE;

    for (int from = bounds->monday, to; later > 0 && from <= bounds->last; from = to + 1) {
        to = calendar_end_of_period(bounds, HISTORY_WEEK, from);
        uint64_t newcomers = timeline_sum(visitors, from, to, VISITORS_NEW);
        if (gathered == 0)
            start = from;
        count_up(&gathered, newcomers);
        later -= MIN(later, newcomers);
        if (gathered < history->threshold ||
            (!history->request.is_sealed && later > 0 && later < history->threshold))
            continue;
        if (history_touches(history, start, to) &&
            !append(history, &capacity, find_cohort(history, tally, bounds, start, to)))
            return false;
        gathered = 0;
    }
    return true;
}
