#include "service/stats.h"
#include "unit/support.h"

enum { MINUTE_MS = 60000 };

static struct symptom_moment at(int64_t minute, uint64_t successes)
{
    return (struct symptom_moment){.now_ms = minute * MINUTE_MS, .successes = successes};
}

TEST(recent_counts_cover_15_minutes_of_every_worker)
{
    static struct stats stats;

    for (int64_t minute = 0; minute < 40; minute++) {
        struct worker_stats *worker = &stats.workers[minute % 2];
        for (int64_t ms = 0; ms < 3; ms++) {
            stats_start_minute(worker, minute * MINUTE_MS + ms);
            stats_add(worker, COUNTER_NEW_LOGS, 1);
        }
        assert_int_equal(stats_recent(&stats, 2, COUNTER_NEW_LOGS, minute * MINUTE_MS + 5),
                         3 * (minute < 15 ? minute + 1 : 15));
    }
    assert_int_equal(stats_recent(&stats, 2, COUNTER_NEW_LOGS, at(53, 0).now_ms), 3);
    assert_int_equal(stats_recent(&stats, 2, COUNTER_NEW_LOGS, at(54, 0).now_ms), 0);
}

TEST(the_busiest_minute_adds_up_workers_and_counters)
{
    static struct stats stats;
    const size_t counters[] = {COUNTER_NEW_LOGS, COUNTER_UNKNOWN_PATHS};

    for (int64_t minute = 0; minute < 10; minute++) {
        for (size_t worker = 0; worker < 2; worker++) {
            stats_start_minute(&stats.workers[worker], minute * MINUTE_MS);
            stats_add(&stats.workers[worker], counters[worker], minute == 4 ? 50 : 3);
        }
    }
    assert_int_equal(stats_recent_peak(&stats, 2, counters, 2, at(18, 0).now_ms), 100);
    assert_int_equal(stats_recent_peak(&stats, 2, counters, 2, at(19, 0).now_ms), 6);
}

TEST(a_total_failure_ends_with_a_success_a_reload_or_time)
{
    struct symptom symptom = {0};

    assert_false(symptom_persists(&symptom, at(0, 0)));
    symptom_note(&symptom, at(1, 500));
    symptom_note(&symptom, at(2, 500));
    assert_true(symptom_is_total(&symptom, at(16, 500)));
    assert_false(symptom_persists(&symptom, at(17, 500)));
    assert_false(symptom_persists(&symptom, at(3, 501)));
    assert_false(symptom_persists(&symptom, (struct symptom_moment){at(3, 0).now_ms, 1, 500}));
}

TEST(one_failure_in_ten_persists_between_failures_and_is_never_total)
{
    struct symptom symptom = {0};

    symptom_note(&symptom, at(1, 0));
    for (uint64_t successes = 9; successes <= 90; successes++) {
        if (successes % 9 == 0)
            symptom_note(&symptom, at(1, successes));
        assert_true(symptom_persists(&symptom, at(1, successes)));
        assert_false(symptom_is_total(&symptom, at(1, successes)));
    }
    assert_false(symptom_persists(&symptom, at(1, 90 + 19)));
    for (int i = 0; i < 18; i++)
        symptom_note(&symptom, at(1, 90));
    assert_true(symptom_is_total(&symptom, at(1, 90)));
}

TEST(a_long_good_run_does_not_excuse_a_long_run_of_failures)
{
    struct symptom symptom = {0};

    symptom_note(&symptom, at(1, 0));
    for (int i = 0; i < 20; i++)
        symptom_note(&symptom, at(1, 5000));
    assert_false(symptom_is_total(&symptom, at(1, 5000)));
    symptom_note(&symptom, at(1, 5000));
    assert_true(symptom_is_total(&symptom, at(1, 5000)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(recent_counts_cover_15_minutes_of_every_worker),
        cmocka_unit_test(the_busiest_minute_adds_up_workers_and_counters),
        cmocka_unit_test(a_total_failure_ends_with_a_success_a_reload_or_time),
        cmocka_unit_test(one_failure_in_ten_persists_between_failures_and_is_never_total),
        cmocka_unit_test(a_long_good_run_does_not_excuse_a_long_run_of_failures),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
