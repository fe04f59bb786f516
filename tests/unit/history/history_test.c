/* The rules by which the figures of days become periods, cohorts and notes. */
#include "history/history.h"

#include "base/string_stream.h"
#include "events/schema_file.h"
#include "history/print.h"
#include "unit/support.h"

enum {
    MONDAY = 20514, /* 2 March 2026 */
    WEEK = DATE_WEEK_DAYS,
    HOUR_SECONDS = 3600,
};

static struct schema schema;
static struct tally tally;
static struct history history;

static int set_up(__attribute__((unused)) void **state)
{
    support_load_schema(&schema);
    tally = (struct tally){.schema = &schema,
                           .has_dates = true,
                           .now = (time_t)(MONDAY + 52 * WEEK) * DATE_DAY_SECONDS,
                           .complete_before = DATE_LAST};
    return 0;
}

static int tear_down(__attribute__((unused)) void **state)
{
    history_free(&history);
    tally_free(&tally);
    schema_free(&schema);
    return 0;
}

static void add(enum tally_timeline timeline, int day, uint32_t column, uint64_t count)
{
    assert_true(timeline_add_one(&tally.days[timeline], day, column, count));
}

/* New visitors, who make one visit each. */
static void add_visitors(int day, uint64_t count)
{
    for (uint32_t column = VISITORS_NEW; column <= VISITORS_ACTIVE_FIRST_IN_MONTH; column++)
        add(DAYS_VISITORS, day, column, count);
    add(DAYS_VISITS, day, VISITS_ALL, count);
    tally.numbers[NUMBER_VISITORS] += count;
}

static void make(enum history_unit unit, bool is_sealed)
{
    struct history_request request = {
        .unit = unit, .min_sessions = HISTORY_DEFAULT_THRESHOLD, .is_sealed = is_sealed};

    history_free(&history);
    assert_true(history_make(&history, &tally, &request));
}

static bool has_note(const char *part)
{
    for (size_t i = 0; i < history.note_count; i++)
        if (strstr(history.notes[i].text, part))
            return true;
    return false;
}

TEST(joined_weeks_have_the_figures_that_add_up_but_no_number_of_visitors)
{
    add_visitors(MONDAY, 2);
    add_visitors(MONDAY + WEEK, 4);
    add_visitors(MONDAY + 2 * WEEK, 7);
    make(HISTORY_WEEK, false);
    assert_int_equal(history.period_count, 2);
    assert_int_equal(history.periods[0].to, MONDAY + 2 * WEEK - 1);
    assert_int_equal(history.periods[0].figures[PERIOD_VISITORS], HISTORY_NULL);
    assert_int_equal(history.periods[0].figures[PERIOD_NEW_VISITORS], 6);
    assert_int_equal(history.periods[0].figures[PERIOD_VISITS], 6);
    assert_int_equal(history.periods[1].figures[PERIOD_VISITORS], 7);
}

TEST(one_day_with_unknown_visits_makes_those_of_its_period_unknown)
{
    add_visitors(MONDAY, 9);
    add(DAYS_EVENT_VISITS, MONDAY, 0, 9);
    add_visitors(MONDAY + 1, 9);
    add(DAYS_VISITS, MONDAY + 1, VISITS_ALL, TALLY_UNKNOWN);
    make(HISTORY_DAY, false);
    assert_int_equal(period_visits(&history.periods[0], PERIOD_EVENT_VISITS, 0), 9);
    make(HISTORY_WEEK, false);
    assert_int_equal(period_visits(&history.periods[0], PERIOD_EVENT_VISITS, 0), HISTORY_NULL);
    assert_true(has_note("Visits are unknown"));
}

TEST(a_week_is_sealed_over_an_hour_after_its_end_and_once_every_snapshot_has_it)
{
    add_visitors(MONDAY, 9);
    tally.now = (time_t)(MONDAY + WEEK) * DATE_DAY_SECONDS + HOUR_SECONDS;
    make(HISTORY_WEEK, true);
    assert_int_equal(history.period_count, 0);

    tally.now++;
    add_visitors(MONDAY + WEEK, 8);
    make(HISTORY_WEEK, true);
    assert_int_equal(history.period_count, 1);
    assert_int_equal(history.visitors, 9);
    assert_int_equal(history.returned_visitors, HISTORY_NULL);

    tally.complete_before = MONDAY + WEEK - 1;
    make(HISTORY_WEEK, true);
    assert_int_equal(history.period_count, 0);
}

TEST(a_sealed_month_waits_for_the_next_and_ends_at_the_nearest_bound)
{
    for (int week = 0; week < 4; week++)
        add_visitors(MONDAY + week * WEEK, 9);
    make(HISTORY_MONTH, true);
    assert_int_equal(history.period_count, 0);

    /*
     * Neither day has enough visitors alone, so the week from 30 March is not divided, and no
     * period may begin on 1 April.
     */
    add_visitors(MONDAY + 4 * WEEK, 3);
    add_visitors(MONDAY + 4 * WEEK + 1, 3);
    make(HISTORY_MONTH, true);
    assert_int_equal(history.period_count, 1);
    assert_string_equal(date_format(history.periods[0].to).text, "2026-03-29");
}

TEST(returns_that_rest_on_too_few_visitors_are_withheld)
{
    for (int week = 0; week < 3; week++)
        add_visitors(MONDAY + week * WEEK, 20);
    add(DAYS_RETURNED, MONDAY, 0, 5);
    add(DAYS_RETURNED, MONDAY, 1, 4);
    tally.numbers[NUMBER_RETURNED_VISITORS] = 5;
    make(HISTORY_WEEK, false);
    assert_int_equal(history.cohorts[0].week_count, 2);
    assert_int_equal(history.cohorts[0].returned[0], 5);
    assert_int_equal(history.cohorts[0].returned[1], HISTORY_NULL);
    assert_int_equal(history.returned_visitors, 5);

    tally.numbers[NUMBER_RETURNED_VISITORS] = tally.numbers[NUMBER_VISITORS] - 1;
    make(HISTORY_WEEK, false);
    assert_int_equal(history.returned_visitors, HISTORY_NULL);
}

TEST(the_table_of_cohorts_does_not_explain_unknown_engagement_as_too_few_visitors)
{
    struct string_stream table;

    schema.roles.view_engaged = (struct schema_role){0};
    add_visitors(MONDAY, 20);
    add_visitors(MONDAY + WEEK, 20);
    add(DAYS_RETURNED, MONDAY, 0, 20);
    make(HISTORY_WEEK, false);
    assert_int_equal(history.cohorts[0].engaged[0], HISTORY_NULL);
    assert_true(string_stream_open(&table));
    history_print_table(table.stream, &history, HISTORY_COHORTS);
    char *text = string_stream_close(&table);
    assert_contains(text, "or for engagement that is not known");
    free(text);
}

TEST(cut_visits_get_a_note_once_they_are_over_one_in_a_hundred)
{
    add_visitors(MONDAY, 200);
    add(DAYS_VISITS, MONDAY, VISITS_CUT, 2);
    make(HISTORY_WEEK, false);
    assert_false(has_note("cut short"));
    add(DAYS_VISITS, MONDAY, VISITS_CUT, 1);
    make(HISTORY_WEEK, false);
    assert_true(has_note("cut short"));
}

TEST(refused_batches_outside_every_period_are_noted_unless_sealed)
{
    add_visitors(MONDAY, 9);
    add(DAYS_REFUSED, MONDAY, 0, 3);
    add(DAYS_REFUSED, MONDAY + 2 * WEEK, 0, 40);
    make(HISTORY_WEEK, false);
    assert_int_equal(history.periods[0].figures[PERIOD_REFUSED_BATCHES], 3);
    assert_true(has_note("refused 43 "));
    make(HISTORY_WEEK, true);
    assert_true(has_note("refused 3 "));
}

#define history_test(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        history_test(joined_weeks_have_the_figures_that_add_up_but_no_number_of_visitors),
        history_test(one_day_with_unknown_visits_makes_those_of_its_period_unknown),
        history_test(a_week_is_sealed_over_an_hour_after_its_end_and_once_every_snapshot_has_it),
        history_test(a_sealed_month_waits_for_the_next_and_ends_at_the_nearest_bound),
        history_test(returns_that_rest_on_too_few_visitors_are_withheld),
        history_test(the_table_of_cohorts_does_not_explain_unknown_engagement_as_too_few_visitors),
        history_test(cut_visits_get_a_note_once_they_are_over_one_in_a_hundred),
        history_test(refused_batches_outside_every_period_are_noted_unless_sealed),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
