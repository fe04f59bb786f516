#include "model/compare.h"

#include "model/machine.h"
#include "unit/support.h"

#define ANY_EVENT MODEL_OF_TYPE(MODEL_ANY)

#define assert_figure(found, expected, may_be_unknown)                                             \
    assert_int_equal((may_be_unknown) && (found) == HISTORY_NULL ? (expected) : (found), expected)

enum { THURSDAY = 3, SUNDAY = 6 };

static uint64_t size_of(uint64_t set)
{
    return (uint64_t)__builtin_popcountll(set);
}

static uint64_t count_active(const struct model *model, int from, int to)
{
    return size_of(model_visitors(model, (struct days){from, to}, ANY_EVENT));
}

static struct model_kind kind_of(const struct history *history, uint32_t column)
{
    const struct event *event = &history->totals[column].event;

    return (struct model_kind){
        (int)(event->type - history->schema->events), event->values[0].data[0] - 'a',
        event->type->field_count > 1 && text_equals(event->values[1], TEXT("large"))};
}

/* Periods */

static void compare_visitors(const struct model *model, const struct period *period)
{
    struct days days = {period->from, period->to};
    const uint64_t *figures = period->figures;
    uint64_t visitor_days = 0;
    bool is_whole = false;

    for (int day = days.from; day <= days.to; day++)
        visitor_days += count_active(model, day, day);
    assert_int_equal(figures[PERIOD_VISITOR_DAYS], visitor_days);
    assert_int_equal(figures[PERIOD_NEW_VISITORS], size_of(model_newcomers(model, days)));
    for (enum history_unit unit = 0; unit < HISTORY_UNIT_COUNT; unit++)
        is_whole |= calendar_is_whole(unit, days.from, days.to);
    uint64_t active = count_active(model, days.from, days.to);
    uint64_t engaged = size_of(model_visitors(model, days, MODEL_OF_TYPE(ENGAGED)));
    assert_int_equal(figures[PERIOD_VISITORS], is_whole ? active : HISTORY_NULL);
    assert_figure(figures[PERIOD_ENGAGED_VISITORS], is_whole ? engaged : HISTORY_NULL,
                  model_sum(model, days).gaps & GAP_VIEWS);
}

static void compare_events(const struct model *model, const struct history *history,
                           const struct period *period)
{
    struct days days = {period->from, period->to};
    const struct row *totals = &period->rows[PERIOD_TOTALS];
    uint64_t events = 0;

    for (size_t i = 0; i < totals->length; i++) {
        struct model_kind kind = kind_of(history, totals->cells[i].column);
        uint64_t visits = period_visits(period, PERIOD_COMBINATION_VISITS, totals->cells[i].column);
        assert_int_equal(totals->cells[i].count, model_events(model, days, kind));
        assert_figure(visits, model_visits(model, days, kind),
                      kind.type <= ENGAGED && kind.value == VALUE_A &&
                          model_has_merged_day(model, days));
        events += totals->cells[i].count;
    }
    assert_int_equal(events, model_events(model, days, ANY_EVENT));
    for (int type = 0; type < MODEL_TYPES; type++)
        assert_int_equal(period_visits(period, PERIOD_EVENT_VISITS, (uint32_t)type),
                         model_visits(model, days, MODEL_OF_TYPE(type)));
}

static void compare_visits(const struct model *model, const struct schema *schema,
                           const struct period *period)
{
    struct days days = {period->from, period->to};
    struct model_day sum = model_sum(model, days);

    assert_int_equal(period->figures[PERIOD_VISITS], model_visits(model, days, ANY_EVENT));
    assert_int_equal(period->figures[PERIOD_CUT_VISITS], sum.cut_visits);
    assert_int_equal(period->figures[PERIOD_REFUSED_BATCHES], sum.refused_batches);
    for (enum model_funnel funnel = 0; funnel < schema->funnel_count; funnel++) {
        bool may_be_unknown = sum.gaps & (unsigned)GAP_FUNNEL << funnel ||
                              (funnel == FUNNEL_OF_A && model_has_merged_day(model, days));
        for (size_t step = 0; step < schema->funnels[funnel].step_count; step++) {
            uint64_t expected = model_funnel(model, days, funnel, (int)step);
            assert_figure(period_funnel_visits(period, funnel, step), expected, may_be_unknown);
        }
    }
}

/* Cohorts */

static uint64_t count_back(const struct model *model, const struct history *history,
                           const struct cohort *cohort, int weeks_later, struct model_kind kind)
{
    uint64_t count = 0;

    for (int monday = cohort->from; monday < cohort->to; monday += DATE_WEEK_DAYS) {
        int later = monday + weeks_later * DATE_WEEK_DAYS;
        count += size_of(model_newcomers(model, (struct days){monday, monday + SUNDAY}) &
                         model_visitors(model, (struct days){later, later + SUNDAY}, kind));
    }
    return count < history->threshold && history->threshold > 1 ? HISTORY_NULL : count;
}

static void compare_cohort(const struct model *model, const struct history *history,
                           const struct cohort *cohort)
{
    assert_int_equal(cohort->visitors,
                     size_of(model_newcomers(model, (struct days){cohort->from, cohort->to})));
    assert_true(cohort->visitors >= history->threshold);
    for (int week = 1; week <= (int)cohort->week_count; week++) {
        struct days later = {cohort->from + week * DATE_WEEK_DAYS,
                             cohort->to + week * DATE_WEEK_DAYS};
        uint64_t engaged = count_back(model, history, cohort, week, MODEL_OF_TYPE(ENGAGED));
        assert_int_equal(cohort->returned[week - 1],
                         count_back(model, history, cohort, week, ANY_EVENT));
        assert_figure(cohort->engaged[week - 1], engaged, model_sum(model, later).gaps & GAP_VIEWS);
    }
}

/* The whole history */

static void compare_bounds(const struct model *model, const struct history *history, size_t index)
{
    const struct period *period = &history->periods[index];
    uint64_t visitors = count_active(model, period->from, period->to);
    int weekday = period->to - date_week_start(period->to);

    assert_true(visitors == 0 || visitors >= history->threshold);
    assert_true(index == 0 || period->from == period[-1].to + 1);
    assert_true(history->request.unit == HISTORY_MONTH || period->from == period->to ||
                weekday == THURSDAY || weekday == SUNDAY);
    if (history->request.is_sealed)
        assert_true((time_t)(date_week_start(period->to) + DATE_WEEK_DAYS) * DATE_DAY_SECONDS <
                    machine_now - 3600);
}

static void compare_all_time(const struct model *model, const struct history *history,
                             struct days dated)
{
    uint64_t visitors = size_of(model_newcomers(model, MODEL_ALL_DAYS));
    uint64_t returned = model_returned(model);
    uint64_t undated = 0;

    for (size_t i = 0; i < history->undated.length; i++)
        undated += history->undated.cells[i].count;
    if (history->request.is_sealed) {
        assert_int_equal(history->visitors, size_of(model_newcomers(model, dated)));
        assert_true(history->returned_visitors == HISTORY_NULL && undated == 0);
        return;
    }
    assert_int_equal(history->visitors, visitors);
    bool is_rare =
        returned > 0 && (returned < history->threshold ||
                         (returned < visitors && visitors - returned < history->threshold));
    assert_int_equal(history->returned_visitors, is_rare ? HISTORY_NULL : returned);
    assert_int_equal(undated + model_events(model, dated, ANY_EVENT), model->event_count);
    assert_int_equal(undated, visitors < history->threshold ? model->event_count : 0);
}

void compare_history(const struct model *model, const struct history *history)
{
    struct days dated = {0};

    for (size_t i = 0; i < history->period_count; i++) {
        compare_visitors(model, &history->periods[i]);
        compare_events(model, history, &history->periods[i]);
        compare_visits(model, history->schema, &history->periods[i]);
        compare_bounds(model, history, i);
        dated = (struct days){history->periods[0].from, history->periods[i].to};
    }
    for (size_t i = 0; i < history->cohort_count; i++)
        compare_cohort(model, history, &history->cohorts[i]);
    compare_all_time(model, history, dated);
}

void compare_paths(const struct model *model, const struct tally *tally)
{
    const struct schema_field *views = tally->schema->roles.view_opened.field;

    if (tally->numbers[NUMBER_FOLLOWED] < tally->numbers[NUMBER_SESSIONS]) {
        assert_true(model_sum(model, MODEL_ALL_DAYS).gaps & GAP_VIEWS);
        return;
    }
    for (int from = 0; from < (int)views->value_count; from++)
        for (int to = 0; to < (int)views->value_count; to++)
            assert_int_equal(
                tally_step(tally, views->values[from].name, views->values[to].name).count,
                model_steps(model, from, to));
}

/*
 * compare_history has already checked each reading against the model. This checks that the periods
 * keep their dates, and that no figure changes or becomes null.
 */
void compare_sealed(const struct history *earlier, const struct history *later)
{
    assert_true(earlier->period_count <= later->period_count);
    for (size_t i = 0; i < earlier->period_count; i++) {
        const struct period *old = &earlier->periods[i];
        const struct period *new = &later->periods[i];
        assert_true(old->from == new->from && old->to == new->to);
        assert_memory_equal(old->figures, new->figures, sizeof old->figures);
        for (size_t funnel = 0; funnel < MODEL_FUNNELS; funnel++)
            assert_int_equal(period_funnel_visits(old, funnel, 0),
                             period_funnel_visits(new, funnel, 0));
    }
    assert_true(earlier->cohort_count <= later->cohort_count);
    for (size_t i = 0; i < earlier->cohort_count; i++) {
        const struct cohort *old = &earlier->cohorts[i];
        const struct cohort *new = &later->cohorts[i];
        assert_true(old->from == new->from && old->to == new->to &&
                    old->visitors == new->visitors && old->week_count <= new->week_count);
        assert_memory_equal(old->returned, new->returned, old->week_count * sizeof(uint64_t));
        assert_memory_equal(old->engaged, new->engaged, old->week_count * sizeof(uint64_t));
    }
}
