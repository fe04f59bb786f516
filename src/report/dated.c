#include "report/dated.h"

#include "base/json_build.h"
#include "report/declared.h"
#include "report/json.h"

/* Gives one period's item in a column. `which` tells columns of one kind apart. */
typedef json_t *item_describer(const struct history *history, const struct period *period,
                               size_t which);

static json_t *describe_date(int day)
{
    return json_string(date_format(day).text);
}

static json_t *describe_bound(const struct history *history, const struct period *period,
                              size_t is_last)
{
    (void)history;
    return describe_date(is_last ? period->to : period->from);
}

static json_t *describe_figure(const struct history *history, const struct period *period,
                               size_t figure)
{
    (void)history;
    return report_count_or_null(period->figures[figure]);
}

/* Most combinations do not happen on most days, so -n stands for n zeros. */
static json_t *describe_row(const struct history *history, const struct period *period,
                            size_t which)
{
    const struct row *row = &period->rows[which];
    bool is_of_visits = which == PERIOD_COMBINATION_VISITS || which == PERIOD_EVENT_VISITS;
    json_int_t next = 0;

    (void)history;
    if (is_of_visits && period->figures[PERIOD_VISITS] == HISTORY_NULL)
        return json_null();
    json_t *items = json_array();
    for (size_t i = 0; i < row->length; i++) {
        json_int_t column = row->cells[i].column;
        uint64_t count = row->cells[i].count;

        if (column > next)
            items = json_build_append(items, json_integer(next - column));
        items = json_build_append(items,
                                  is_of_visits ? report_count_or_null(count) : report_count(count));
        next = column + 1;
    }
    return items;
}

static json_t *describe_passes(const struct history *history, const struct period *period,
                               size_t unused)
{
    json_t *funnels = json_array();

    (void)unused;
    for (size_t i = 0; i < history->schema->funnel_count; i++) {
        json_t *steps = json_array();

        for (size_t step = 0; step < history->schema->funnels[i].step_count; step++)
            steps = json_build_append(steps,
                                      report_count_or_null(period_funnel_visits(period, i, step)));
        funnels = json_build_append(funnels, steps);
    }
    return funnels;
}

static bool add_column(json_t *columns, const struct history *history, const char *name,
                       item_describer *describe, size_t which)
{
    json_t *items = json_array();

    for (size_t i = 0; i < history->period_count; i++)
        items = json_build_append(items, describe(history, &history->periods[i], which));
    return json_object_set_new(columns, name, items) == 0;
}

/*
 * Only the periods by day carry the figures that add up. The page sums them for weeks and months.
 */
static bool add_columns(json_t *columns, const struct history *history)
{
    bool has_sums = history->request.unit == HISTORY_DAY;
    bool added = add_column(columns, history, "from", describe_bound, false) &&
                 add_column(columns, history, "to", describe_bound, true);

    for (size_t i = 0; added && i < PERIOD_FIGURE_COUNT; i++)
        if (has_sums || !period_figures[i].adds_up)
            added = add_column(columns, history, period_figures[i].name, describe_figure, i);
    if (!added || !has_sums)
        return added;
    return add_column(columns, history, "totals", describe_row, PERIOD_TOTALS) &&
           add_column(columns, history, "combination_visits", describe_row,
                      PERIOD_COMBINATION_VISITS) &&
           add_column(columns, history, "event_visits", describe_row, PERIOD_EVENT_VISITS) &&
           add_column(columns, history, "uncounted", describe_row, PERIOD_UNCOUNTED) &&
           add_column(columns, history, "funnels", describe_passes, 0);
}

static json_t *describe_periods(const struct history *history, int today)
{
    json_t *columns = json_object();
    json_int_t unfinished = 0;

    for (size_t i = 0; i < history->period_count; i++)
        unfinished += history->periods[i].to >= today;
    if (add_columns(columns, history) &&
        json_object_set_new(columns, "unfinished", json_integer(unfinished)) == 0)
        return columns;
    json_decref(columns);
    return NULL;
}

static json_t *describe_weeks(const uint64_t *visitors, size_t count)
{
    json_t *weeks = json_array();

    for (size_t i = 0; i < count; i++)
        weeks = json_build_append(weeks, report_count_or_null(visitors[i]));
    return weeks;
}

/*
 * A note on HISTORY_EVENTS applies to every topic. It is listed only under HISTORY_EVENTS, so that
 * the page does not repeat it on each tab.
 */
static json_t *describe_notes(const struct history *history, enum history_topic topic)
{
    json_t *texts = json_array();

    for (size_t i = 0; i < history->note_count; i++)
        if ((history->notes[i].topics & (1U << topic | 1U << HISTORY_EVENTS)) == 1U << topic)
            texts = json_build_append(texts, json_string(history->notes[i].text));
    return texts;
}

// clang-format off
static json_t *describe_cohorts(const struct history *history)
{
    json_t *cohorts = json_array();

    for (size_t i = 0; i < history->cohort_count; i++) {
        const struct cohort *cohort = &history->cohorts[i];

        cohorts = json_build_append(cohorts, json_pack("{so so so so so}",
            "from", describe_date(cohort->from),
            "to", describe_date(cohort->to),
            "visitors", report_count(cohort->visitors),
            "returned", describe_weeks(cohort->returned, cohort->week_count),
            "engaged", describe_weeks(cohort->engaged, cohort->week_count)));
    }
    return cohorts;
}

json_t *dated_describe(const struct history by[HISTORY_UNIT_COUNT], int today)
{
    const struct history *days = &by[HISTORY_DAY];
    bool is_sealed = days->request.is_sealed;
    bool has_stopped = !is_sealed && days->period_count > 0 &&
                       today - days->periods[days->period_count - 1].to > DATE_WEEK_DAYS;

    return json_pack("{so so sb s{so so so so} so so so so so}",
        "visitors", report_count(days->visitors),
        "returned_visitors",
            is_sealed ? json_null() : report_count_or_withheld(days->returned_visitors),
        "has_stopped", has_stopped,
        "notes",
            "all", describe_notes(days, HISTORY_EVENTS),
            "visitors", describe_notes(days, HISTORY_VISITORS),
            "visits", describe_notes(days, HISTORY_VISITS),
            "funnels", describe_notes(days, HISTORY_FUNNELS),
        "funnels", declared_funnels(days->schema),
        "day", describe_periods(days, today),
        "week", describe_periods(&by[HISTORY_WEEK], today),
        "month", describe_periods(&by[HISTORY_MONTH], today),
        "cohorts", describe_cohorts(days));
}
// clang-format on
