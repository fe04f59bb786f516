#include "history/history.h"

#include <sys/param.h>

#include "base/array.h"
#include "history/cuts.h"

struct maker {
    struct history *history;
    const struct history_request *request;
    const struct timeline *timelines;
    struct cuts cuts;
    uint32_t *step_of_entry; /* for each entry of TABLE_FUNNELS, its column in a period */
    size_t period_capacity, cohort_capacity;
};

static int start_of(enum history_unit unit, int day)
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

/*
 * The last day of the period that begins at `from`. Days and weeks with no cut between them are
 * joined. A month ends at the nearest cut instead, or a site with quiet days would have few months.
 */
static int end_of_period(const struct cuts *cuts, enum history_unit unit, int from)
{
    for (int bound = start_of_next(unit, from);; bound = start_of_next(unit, bound)) {
        if (bound > cuts->last)
            return bound - 1;
        int cut = unit == HISTORY_MONTH ? nearest_cut(cuts, bound) : bound;
        if (cuts_allow(cuts, cut) && cut > MAX(from, cuts->first) && cut <= cuts->last)
            return cut - 1;
    }
}

static bool is_wanted(const struct maker *maker, int from, int to)
{
    const struct history_request *request = maker->request;

    return to >= request->since && (request->until == DATE_NONE || from <= request->until);
}

static uint64_t sum(const struct timeline *timeline, int from, int to, uint32_t column)
{
    uint64_t total = 0;

    for (int day = from; day <= to; day++)
        count_up(&total, timeline_get(timeline, day, column));
    return total;
}

/* Periods */

static void count_visitors(struct period *period, const struct timeline *visitors)
{
    static const struct {
        enum visitor_column active, engaged;
    } columns[HISTORY_UNIT_COUNT] = {
        [HISTORY_DAY] = {VISITORS_ACTIVE, VISITORS_ENGAGED},
        [HISTORY_WEEK] = {VISITORS_ACTIVE_FIRST_IN_WEEK, VISITORS_ENGAGED_FIRST_IN_WEEK},
        [HISTORY_MONTH] = {VISITORS_ACTIVE_FIRST_IN_MONTH, VISITORS_ENGAGED_FIRST_IN_MONTH},
    };
    int from = period->from;
    int to = period->to;

    period->new_visitors = sum(visitors, from, to, VISITORS_NEW);
    period->visitor_days = sum(visitors, from, to, VISITORS_ACTIVE);
    period->visitors = period->engaged_visitors = HISTORY_NULL;
    for (enum history_unit unit = 0; unit < HISTORY_UNIT_COUNT; unit++) {
        if (from == start_of(unit, from) && to + 1 == start_of_next(unit, from)) {
            period->visitors = sum(visitors, from, to, columns[unit].active);
            period->engaged_visitors = sum(visitors, from, to, columns[unit].engaged);
        }
    }
}

static bool add_period(struct maker *maker, int from, int to)
{
    struct history *history = maker->history;
    struct period *periods = array_make_room(history->periods, history->period_count,
                                             &maker->period_capacity, sizeof *periods);

    if (!periods)
        return false;
    history->periods = periods;
    struct period *period = &periods[history->period_count++];
    *period = (struct period){.from = from, .to = to};
    count_visitors(period, &maker->timelines[TIMELINE_VISITORS]);
    for (int day = from; day <= to; day++)
        if (!row_add_row(&period->totals, timeline_row(&maker->timelines[TIMELINE_TOTALS], day),
                         history->tally->total_of_entry) ||
            !row_add_row(&period->funnels, timeline_row(&maker->timelines[TIMELINE_FUNNELS], day),
                         maker->step_of_entry))
            return false;
    return true;
}

static bool add_periods(struct maker *maker)
{
    const struct cuts *cuts = &maker->cuts;
    enum history_unit unit = maker->request->unit;

    for (int from = start_of(unit, cuts->first), to; from <= cuts->last; from = to + 1) {
        to = end_of_period(cuts, unit, from);
        if (is_wanted(maker, from, to) && !add_period(maker, from, to))
            return false;
    }
    return true;
}

static bool map_funnel_steps(struct maker *maker)
{
    const struct tally *tally = maker->history->tally;
    const struct counters *table = &tally->figures.tables[TABLE_FUNNELS];

    maker->step_of_entry = calloc(table->length + 1, sizeof *maker->step_of_entry);
    for (size_t i = 0; maker->step_of_entry && i < table->length; i++) {
        size_t step;
        const struct funnel *funnel =
            funnel_find_by_key(tally->schema, table->entries[i].key, &step);
        maker->step_of_entry[i] =
            funnel && step > 0
                ? (uint32_t)((size_t)(funnel - tally->schema->funnels) * FUNNEL_MAX_STEPS + step -
                             1)
                : ROW_NO_COLUMN;
    }
    return maker->step_of_entry != NULL;
}

/* Cohorts */

static uint64_t shown(const struct history *history, uint64_t visitors)
{
    return history->threshold > 1 && visitors < history->threshold ? HISTORY_NULL : visitors;
}

static bool add_cohort(struct maker *maker, int from, int to)
{
    struct history *history = maker->history;
    const struct timeline *timelines = maker->timelines;
    int weeks = (date_week_start(maker->cuts.last) - from) / DATE_WEEK_DAYS;

    if (!is_wanted(maker, from, to))
        return true;
    struct cohort *cohorts = array_make_room(history->cohorts, history->cohort_count,
                                             &maker->cohort_capacity, sizeof *cohorts);
    if (!cohorts)
        return false;
    history->cohorts = cohorts;
    struct cohort *cohort = &cohorts[history->cohort_count++];
    *cohort = (struct cohort){
        .from = from,
        .to = to,
        .visitors = sum(&timelines[TIMELINE_VISITORS], from, to, VISITORS_NEW),
        .week_count = (size_t)MIN(weeks, FIGURES_COHORT_WEEKS),
    };
    for (uint32_t week = 0; week < cohort->week_count; week++) {
        cohort->returned[week] = shown(history, sum(&timelines[TIMELINE_RETURNED], from, to, week));
        cohort->engaged[week] =
            shown(history, sum(&timelines[TIMELINE_RETURNED_ENGAGED], from, to, week));
    }
    return true;
}

/* Gathers the periods of `--by week` until they have enough newcomers, and so have those after. */
static bool add_cohorts(struct maker *maker)
{
    const struct timeline *visitors = &maker->timelines[TIMELINE_VISITORS];
    const struct cuts *cuts = &maker->cuts;
    uint64_t threshold = maker->history->threshold;
    uint64_t later = sum(visitors, cuts->first, cuts->last, VISITORS_NEW);
    uint64_t gathered = 0;
    int start = DATE_NONE;

    for (int from = date_week_start(cuts->first), to; later > 0 && from <= cuts->last;
         from = to + 1) {
        to = end_of_period(cuts, HISTORY_WEEK, from);
        uint64_t newcomers = sum(visitors, from, to, VISITORS_NEW);
        if (gathered == 0)
            start = from;
        count_up(&gathered, newcomers);
        later -= MIN(later, newcomers);
        if (gathered < threshold || (later > 0 && later < threshold))
            continue;
        if (!add_cohort(maker, start, to))
            return false;
        gathered = 0;
    }
    return true;
}

/* What is left of each total without its days. */
static bool find_undated(struct maker *maker)
{
    const struct tally *tally = maker->history->tally;
    struct cell *cells = calloc(tally->total_count + 1, sizeof *cells);

    if (!cells)
        return false;
    for (uint32_t i = 0; i < tally->total_count; i++)
        cells[i] = (struct cell){i, tally->totals[i].count};
    for (int day = maker->cuts.first; day <= maker->cuts.last; day++) {
        const struct row *row = timeline_row(&maker->timelines[TIMELINE_TOTALS], day);
        for (size_t i = 0; i < row->length; i++) {
            uint32_t total = tally->total_of_entry[row->cells[i].column];
            if (total != ROW_NO_COLUMN)
                cells[total].count -= MIN(cells[total].count, row->cells[i].count);
        }
    }
    bool added = row_add(&maker->history->undated, cells, tally->total_count);
    free(cells);
    return added;
}

bool history_make(struct history *history, const struct tally *tally,
                  const struct history_request *request)
{
    struct maker maker = {
        .history = history, .request = request, .timelines = tally->figures.timelines};

    *history = (struct history){.tally = tally,
                                .unit = request->unit,
                                .threshold = tally->is_own ? 1 : MAX(request->min_sessions, 1)};
    bool made = cuts_find(&maker.cuts, tally, history->threshold) && find_undated(&maker) &&
                (maker.cuts.first == DATE_NONE ||
                 (map_funnel_steps(&maker) && add_periods(&maker) && add_cohorts(&maker)));
    history->is_too_quiet = maker.cuts.first == DATE_NONE && tally->total_count > 0;
    cuts_free(&maker.cuts);
    free(maker.step_of_entry);
    return made;
}

uint64_t history_funnel_sessions(const struct period *period, size_t funnel, size_t step)
{
    return row_get(&period->funnels, (uint32_t)(funnel * FUNNEL_MAX_STEPS + step));
}

const char *history_unit_name(enum history_unit unit)
{
    static const char *const names[HISTORY_UNIT_COUNT] = {"day", "week", "month"};

    return names[unit];
}

void history_free(struct history *history)
{
    for (size_t i = 0; i < history->period_count; i++) {
        row_free(&history->periods[i].totals);
        row_free(&history->periods[i].funnels);
    }
    free(history->periods);
    free(history->cohorts);
    row_free(&history->undated);
    *history = (struct history){0};
}
