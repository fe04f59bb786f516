#include "report/dated.h"

#include "base/date.h"
#include "base/json_build.h"
#include "history/notes.h"
#include "report/json.h"
#include "report/sessions.h"
#include "report/withhold.h"

static json_t *count_or_null(uint64_t count)
{
    return count == HISTORY_NULL ? json_null() : report_count(count);
}

static json_t *describe_date(int day)
{
    return json_string(date_format(day).text);
}

/* Most combinations do not happen on most days, so -n stands for n zeros. */
static json_t *describe_totals(const struct row *totals)
{
    json_t *counts = json_array();
    json_int_t next = 0;

    for (size_t i = 0; i < totals->length; i++) {
        json_int_t column = totals->cells[i].column;

        if (column > next)
            counts = json_build_append(counts, json_integer(next - column));
        counts = json_build_append(counts, report_count(totals->cells[i].count));
        next = column + 1;
    }
    return counts;
}

static json_t *describe_passes(const struct period *period, const struct schema *schema)
{
    json_t *funnels = json_array();

    for (size_t i = 0; i < schema->funnel_count; i++) {
        json_t *steps = json_array();

        for (size_t step = 0; step < schema->funnels[i].step_count; step++)
            steps =
                json_build_append(steps, report_count(history_funnel_sessions(period, i, step)));
        funnels = json_build_append(funnels, steps);
    }
    return funnels;
}

/* Takes the value, and adds it to the list under `key`. */
static bool add_to_column(json_t *columns, const char *key, json_t *value)
{
    return json_array_append_new(json_object_get(columns, key), value) == 0;
}

static bool add_period(json_t *columns, const struct period *period)
{
    return add_to_column(columns, "from", describe_date(period->from)) &&
           add_to_column(columns, "to", describe_date(period->to)) &&
           add_to_column(columns, "visitors", count_or_null(period->visitors)) &&
           add_to_column(columns, "engaged_visitors", count_or_null(period->engaged_visitors));
}

/* Every week and month is a run of periods by day, so only those need the figures that add up. */
static bool add_sums(json_t *columns, const struct period *period, const struct schema *schema)
{
    return add_to_column(columns, "new_visitors", report_count(period->new_visitors)) &&
           add_to_column(columns, "visitor_days", report_count(period->visitor_days)) &&
           add_to_column(columns, "totals", describe_totals(&period->totals)) &&
           add_to_column(columns, "funnels", describe_passes(period, schema));
}

static json_t *describe_periods(const struct history *history, int today)
{
    bool has_sums = history->unit == HISTORY_DAY;
    json_t *columns = json_pack("{s[] s[] s[] s[]}", "from", "to", "visitors", "engaged_visitors");
    json_int_t unfinished = 0;
    bool made = columns;

    if (made && has_sums)
        made = json_object_update_new(columns, json_pack("{s[] s[] s[] s[]}", "new_visitors",
                                                         "visitor_days", "totals", "funnels")) == 0;
    for (size_t i = 0; made && i < history->period_count; i++) {
        const struct period *period = &history->periods[i];

        made = add_period(columns, period) &&
               (!has_sums || add_sums(columns, period, history->tally->schema));
        unfinished += period->to >= today;
    }
    if (made && json_object_set_new(columns, "unfinished", json_integer(unfinished)) == 0)
        return columns;
    json_decref(columns);
    return NULL;
}

static json_t *describe_weeks(const uint64_t *visitors, size_t count)
{
    json_t *weeks = json_array();

    for (size_t i = 0; i < count; i++)
        weeks = json_build_append(weeks, count_or_null(visitors[i]));
    return weeks;
}

static json_t *describe_funnel_step(const struct funnel_step *step)
{
    json_t *fields = json_object();

    for (size_t i = 0; i < step->event->field_count; i++) {
        if (step->values[i] && json_object_set_new(fields, step->event->fields[i].name.data,
                                                   json_deep_copy(step->values[i])) != 0) {
            json_decref(fields);
            return NULL;
        }
    }
    return json_pack("{ss so}", "event", step->event->name.data, "fields", fields);
}

static json_t *describe_funnels(const struct schema *schema)
{
    json_t *funnels = json_array();

    for (size_t i = 0; i < schema->funnel_count; i++) {
        const struct funnel *funnel = &schema->funnels[i];
        json_t *steps = json_array();

        for (size_t step = 0; step < funnel->step_count; step++)
            steps = json_build_append(steps, describe_funnel_step(&funnel->steps[step]));
        funnels = json_build_append(
            funnels, json_pack("{ss so}", "name", funnel->name.data, "steps", steps));
    }
    return funnels;
}

/* Those that bear on one topic and not on another. */
static json_t *describe_notes(const struct history *history, enum history_topic topic,
                              enum history_topic other)
{
    struct history_notes notes;
    json_t *texts = json_array();

    history_find_notes(&notes, history);
    for (size_t i = 0; i < notes.count; i++) {
        if ((notes.notes[i].topics & (1U << topic | 1U << other)) == 1U << topic)
            texts = json_build_append(texts, json_string(notes.notes[i].text));
    }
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

static json_t *describe_histories(const struct history by[HISTORY_UNIT_COUNT], int today)
{
    const struct history *days = &by[HISTORY_DAY];
    uint64_t visitors = days->tally->figures.numbers[NUMBER_VISITORS];
    uint64_t returned = tally_returned_visitors(days->tally);
    bool withheld = withhold_reach(returned, visitors, days->threshold) ||
                    sessions_withholds_one_day(days->tally, days->threshold);
    bool has_stopped =
        days->period_count > 0 && today - days->periods[days->period_count - 1].to > DATE_WEEK_DAYS;

    return json_pack("{so so sb s{so so} so so so so so}",
        "visitors", report_count(visitors),
        "returned_visitors", report_figure(returned, withheld),
        "has_stopped", has_stopped,
        "notes",
            "visitors", describe_notes(days, HISTORY_VISITORS, HISTORY_EVENTS),
            "funnels", describe_notes(days, HISTORY_FUNNELS, HISTORY_EVENTS),
        "funnels", describe_funnels(days->tally->schema),
        "day", describe_periods(days, today),
        "week", describe_periods(&by[HISTORY_WEEK], today),
        "month", describe_periods(&by[HISTORY_MONTH], today),
        "cohorts", describe_cohorts(days));
}
// clang-format on

json_t *dated_describe(const struct tally *tally, uint64_t min_sessions, int today)
{
    struct history by[HISTORY_UNIT_COUNT] = {0};
    bool made = true;

    for (enum history_unit unit = 0; made && unit < HISTORY_UNIT_COUNT; unit++)
        made = history_make(&by[unit], tally,
                            &(struct history_request){.unit = unit, .min_sessions = min_sessions});
    json_t *description = made ? describe_histories(by, today) : NULL;

    for (size_t i = 0; i < COUNT_OF(by); i++)
        history_free(&by[i]);
    return description;
}
