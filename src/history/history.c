#include "history/history.h"

#include <sys/param.h>

#include "base/array.h"
#include "history/cohorts.h"
#include "history/notes.h"
#include "history/sessions.h"

/* For batches that were on their way at midnight, and hosts whose clocks differ. */
enum { SEAL_DELAY_SECONDS = 60 * 60 };

// clang-format off
const struct period_figure_form period_figures[PERIOD_FIGURE_COUNT] = {
    [PERIOD_VISITORS] = {"visitors", "VISITORS", DAYS_VISITORS, false,
        {VISITORS_ACTIVE, VISITORS_ACTIVE_FIRST_IN_WEEK, VISITORS_ACTIVE_FIRST_IN_MONTH}},
    [PERIOD_ENGAGED_VISITORS] = {"engaged_visitors", "ENGAGED", DAYS_VISITORS, false,
        {VISITORS_ENGAGED, VISITORS_ENGAGED_FIRST_IN_WEEK, VISITORS_ENGAGED_FIRST_IN_MONTH}},
    [PERIOD_NEW_VISITORS]    = {"new_visitors", "NEW", DAYS_VISITORS, true, {VISITORS_NEW}},
    [PERIOD_VISITOR_DAYS]    = {"visitor_days", "VISITOR DAYS", DAYS_VISITORS, true, {VISITORS_ACTIVE}},
    [PERIOD_VISITS]          = {"visits", NULL, DAYS_VISITS, true, {VISITS_ALL}},
    [PERIOD_CUT_VISITS]      = {"cut_visits", NULL, DAYS_VISITS, true, {VISITS_CUT}},
    [PERIOD_REFUSED_BATCHES] = {"refused_batches", NULL, DAYS_REFUSED, true, {0}},
};
// clang-format on

static const struct row_form {
    enum tally_timeline timeline;
    bool is_by_total, is_of_visits;
} row_forms[PERIOD_ROW_COUNT] = {
    [PERIOD_TOTALS] = {DAYS_TOTALS, true, false},
    [PERIOD_COMBINATION_VISITS] = {DAYS_COMBINATION_VISITS, true, true},
    [PERIOD_EVENT_VISITS] = {DAYS_EVENT_VISITS, false, true},
    [PERIOD_UNCOUNTED] = {DAYS_UNCOUNTED, false, false},
    [PERIOD_FUNNELS] = {DAYS_FUNNELS, false, false},
};

struct maker {
    struct history *history;
    const struct tally *tally;
    struct bounds bounds;
    uint32_t *column_of_total; /* for each of the tally's; NULL if the history has them all */
    size_t period_capacity;
};

/* Totals */

/*
 * `dated` has, for each of the tally's totals, its part between the first and the last bound. The
 * undated parts overwrite it in place, which is safe because the cell that is written (`column`) is
 * never after the cell that is read (`i`).
 */
static bool choose_totals(struct maker *maker, struct cell *dated)
{
    struct history *history = maker->history;
    const struct tally *tally = maker->tally;
    struct cell *undated = dated;

    for (size_t i = 0; i < tally->total_count; i++) {
        struct event_total total = tally->totals[i];
        uint32_t column = (uint32_t)history->total_count;
        if (history->request.is_sealed)
            total.count = dated[i].count;
        bool is_chosen =
            total.count > 0 && selection_has_combination(&history->request.selection, &total.event);
        maker->column_of_total[i] = is_chosen ? column : ROW_NO_COLUMN;
        if (!is_chosen)
            continue;
        undated[column] = (struct cell){column, total.count - MIN(total.count, dated[i].count)};
        history->totals[history->total_count++] = total;
    }
    return row_add(&history->undated, undated, history->total_count);
}

static bool add_totals(struct maker *maker)
{
    const struct tally *tally = maker->tally;
    struct history *history = maker->history;
    struct cell *dated = calloc(tally->total_count + 1, sizeof *dated);

    for (int day = maker->bounds.first; dated && day <= maker->bounds.last; day++) {
        const struct row *row = timeline_row(&tally->days[DAYS_TOTALS], day);
        for (const struct cell *cell = row->cells; cell && cell < row->cells + row->length; cell++)
            dated[cell->column].count = count_sum(dated[cell->column].count, cell->count);
    }
    history->totals = calloc(tally->total_count + 1, sizeof *history->totals);
    maker->column_of_total = calloc(tally->total_count + 1, sizeof *maker->column_of_total);
    bool added = dated && history->totals && maker->column_of_total && choose_totals(maker, dated);
    free(dated);
    if (history->total_count == tally->total_count) {
        free(maker->column_of_total);
        maker->column_of_total = NULL;
    }
    return added;
}

/* Periods */

static uint64_t find_figure(const struct tally *tally, const struct period_figure_form *form,
                            int from, int to)
{
    for (enum history_unit unit = 0; unit < HISTORY_UNIT_COUNT; unit++)
        if (form->adds_up || calendar_is_whole(unit, from, to))
            return timeline_sum(&tally->days[form->timeline], from, to, form->columns[unit]);
    return HISTORY_NULL;
}

/* A single day borrows the tally's rows, so that years by day take no more memory. */
static bool find_rows(const struct maker *maker, struct period *period)
{
    period->owns_rows = period->from != period->to || maker->column_of_total;
    for (size_t i = 0; i < PERIOD_ROW_COUNT; i++) {
        const struct timeline *timeline = &maker->tally->days[row_forms[i].timeline];
        if (row_forms[i].is_of_visits && period->figures[PERIOD_VISITS] == HISTORY_NULL)
            continue;
        if (!period->owns_rows)
            period->rows[i] = *timeline_row(timeline, period->from);
        for (int day = period->from; period->owns_rows && day <= period->to; day++)
            if (!row_add_row(&period->rows[i], timeline_row(timeline, day),
                             row_forms[i].is_by_total ? maker->column_of_total : NULL))
                return false;
    }
    return true;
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
    for (size_t i = 0; i < PERIOD_FIGURE_COUNT; i++)
        period->figures[i] = find_figure(maker->tally, &period_figures[i], from, to);
    if (!history->schema->roles.view_engaged.event)
        period->figures[PERIOD_ENGAGED_VISITORS] = HISTORY_NULL;
    return find_rows(maker, period);
}

static bool add_periods(struct maker *maker)
{
    const struct history_request *request = &maker->history->request;
    const struct bounds *bounds = &maker->bounds;

    for (int from = calendar_start(request->unit, bounds->first), to; from <= bounds->last;
         from = to + 1) {
        to = calendar_end_of_period(bounds, request->unit, from);
        /* Where the last month ends depends on bounds that are still to come. */
        bool may_change =
            request->is_sealed && request->unit == HISTORY_MONTH && to >= bounds->last;
        if (!may_change && history_touches(maker->history, from, to) &&
            !add_period(maker, from, to))
            return false;
    }
    return true;
}

/* The whole */

static bool find_bounds(struct maker *maker)
{
    const struct tally *tally = maker->tally;
    uint64_t threshold = maker->history->threshold;
    int settled_before = (int)((tally->now - SEAL_DELAY_SECONDS - 1) / DATE_DAY_SECONDS);

    if (!maker->history->request.is_sealed)
        return bounds_find(&maker->bounds, tally, threshold);
    return bounds_find_sealed(&maker->bounds, tally, threshold,
                              date_week_start(MIN(settled_before, tally->complete_before)));
}

static void count_all_visitors(struct history *history, const struct tally *tally)
{
    if (!history->request.is_sealed) {
        history->visitors = tally->numbers[NUMBER_VISITORS];
        history->returned_visitors = sessions_returned_visitors(tally, history->threshold);
        return;
    }
    history->returned_visitors = HISTORY_NULL;
    for (size_t i = 0; i < history->period_count; i++)
        count_up(&history->visitors, history->periods[i].figures[PERIOD_NEW_VISITORS]);
}

uint64_t history_threshold(const struct tally *tally, const struct history_request *request)
{
    return tally->is_own ? 1 : MAX(request->min_sessions, 1);
}

bool history_make(struct history *history, const struct tally *tally,
                  const struct history_request *request)
{
    struct maker maker = {.history = history, .tally = tally};

    *history = (struct history){.schema = tally->schema,
                                .request = *request,
                                .threshold = history_threshold(tally, request)};
    bool made = find_bounds(&maker) && add_totals(&maker) &&
                (maker.bounds.first == DATE_NONE ||
                 (add_periods(&maker) && cohorts_add(history, tally, &maker.bounds)));
    count_all_visitors(history, tally);
    notes_add(history, tally, &maker.bounds);
    bounds_free(&maker.bounds);
    free(maker.column_of_total);
    return made;
}

uint64_t period_visits(const struct period *period, enum period_row row, uint32_t column)
{
    return period->figures[PERIOD_VISITS] == HISTORY_NULL ? HISTORY_NULL
                                                          : row_get(&period->rows[row], column);
}

uint64_t period_funnel_visits(const struct period *period, size_t funnel, size_t step)
{
    return row_get(&period->rows[PERIOD_FUNNELS], (uint32_t)(funnel * FUNNEL_MAX_STEPS + step));
}

bool history_touches(const struct history *history, int from, int to)
{
    const struct history_request *request = &history->request;

    return to >= request->since && (request->until == DATE_NONE || from <= request->until);
}

void history_free(struct history *history)
{
    for (size_t i = 0; i < history->period_count; i++)
        for (size_t row = 0; history->periods[i].owns_rows && row < PERIOD_ROW_COUNT; row++)
            row_free(&history->periods[i].rows[row]);
    free(history->periods);
    free(history->cohorts);
    free(history->totals);
    row_free(&history->undated);
    *history = (struct history){0};
}
