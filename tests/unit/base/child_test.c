#include "base/child.h"
#include "unit/support.h"

static int64_t pause_after_run(struct child *child, int64_t run_ms)
{
    int64_t start_ms = child->start_at_ms;

    child_note_start(child, 1, 0, start_ms);
    child_note_exit(child, start_ms + run_ms);
    return child->start_at_ms - (start_ms + run_ms);
}

TEST(the_pause_grows_to_5_seconds_and_a_good_run_ends_it)
{
    static const int64_t pauses_ms[] = {50, 100, 200, 400, 800, 1600, 3200, 5000, 5000};
    struct child child = {0};

    for (size_t i = 0; i < COUNT_OF(pauses_ms); i++)
        assert_int_equal(pause_after_run(&child, 10), pauses_ms[i]);
    assert_int_equal(pause_after_run(&child, 60000), 0);
    assert_int_equal(pause_after_run(&child, 10), 50);
}

TEST(hung_means_10_seconds_without_a_heartbeat)
{
    struct child child = {0};

    child_note_start(&child, 1, 7, 0);
    assert_false(child_is_hung(&child, 7, 9999));
    assert_false(child.has_beaten);
    assert_false(child_is_hung(&child, 8, 9999));
    assert_false(child_is_hung(&child, 8, 9999));
    assert_true(child.has_beaten);
    assert_true(child_is_hung(&child, 8, 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_pause_grows_to_5_seconds_and_a_good_run_ends_it),
        cmocka_unit_test(hung_means_10_seconds_without_a_heartbeat),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
