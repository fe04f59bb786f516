#include "history/bounds.h"

#include <ctype.h>

#include "unit/support.h"

enum { MONDAY = 20514, THRESHOLD = 5 };

/*
 * Finds where periods may begin. `days` has one digit for each day, starting on a Monday: the
 * number of new visitors on that day. Spaces are ignored. The result has the digits of the days
 * that may be shown, with a | wherever a new period may begin.
 */
static const char *divide(const char *days, int sealed_weeks)
{
    static char result[256];
    struct tally tally = {0};
    struct bounds bounds;
    char *end = result;

    for (int day = MONDAY; *days; days++) {
        uint64_t count = (uint64_t)(*days - '0');
        struct cell cells[] = {{VISITORS_NEW, count}, {VISITORS_ACTIVE, count}};
        if (!isdigit((unsigned char)*days))
            continue;
        assert_true(timeline_add(&tally.days[DAYS_VISITORS], day, cells, COUNT_OF(cells)));
        assert_true(timeline_add_one(&tally.days[DAYS_VISITS], day++, VISITS_ALL, count));
    }
    assert_true(sealed_weeks > 0 ? bounds_find_sealed(&bounds, &tally, THRESHOLD,
                                                      MONDAY + sealed_weeks * DATE_WEEK_DAYS)
                                 : bounds_find(&bounds, &tally, THRESHOLD));
    for (int day = bounds.first; day != DATE_NONE && day <= bounds.last; day++) {
        if (day > bounds.first && bounds_allow(&bounds, day))
            *end++ = '|';
        *end++ = (char)('0' + timeline_get(&tally.days[DAYS_VISITORS], day, VISITORS_NEW));
    }
    *end = '\0';
    bounds_free(&bounds);
    tally_free(&tally);
    return result;
}

TEST(a_week_is_divided_in_the_first_way_that_suits)
{
    assert_string_equal(divide("9909950 9", 0), "9|9|0|9|9|5|0|9");
    assert_string_equal(divide("9909932 9", 0), "9|9|0|9|9|32|9");
    assert_string_equal(divide("9909911 9", 0), "9|9|0|9|911|9");
    assert_string_equal(divide("9199900 9", 0), "9199|900|9");
    assert_string_equal(divide("9199000 9", 0), "9199000|9");
    assert_string_equal(divide("9999010 9", 0), "9999010|9");
}

TEST(no_bound_tells_on_which_day_a_lone_visitor_came)
{
    for (size_t day = 1; day < DATE_WEEK_DAYS; day++) {
        char days[] = "5000000 0000000 5";
        char expected[] = "5000000|0|0|0|0|0|0|0|5";
        days[day] = expected[day] = '1';
        assert_string_equal(divide(days, 0), expected);
    }
}

TEST(a_week_with_too_few_joins_those_after_it_and_the_empty_ones_before)
{
    assert_string_equal(divide("0010000 0099000 9", 0), "00100000099000|9");
    assert_string_equal(divide("0000009 0000000 0300000 0000200 9", 0),
                        "9|000000003000000000200|9");
    assert_string_equal(divide("0010000 0000300", 0), "");
}

TEST(too_few_at_the_very_end_join_only_the_last_part_that_has_enough)
{
    assert_string_equal(divide("992", 0), "9|920000");
    assert_string_equal(divide("9900000 0000000 01", 0), "9|90000000000000100000");
    assert_string_equal(divide("9999932 1", 0), "9|9|9|9|9|321000000");
    assert_string_equal(divide("9933", 0), "9933000");
    assert_string_equal(divide("33", 0), "3300000");
    assert_string_equal(divide("0990", 0), "9|9");
}

TEST(sealed_bounds_are_those_that_no_later_week_can_move)
{
    assert_string_equal(divide("9920000 9", 1), "9920000");
    assert_string_equal(divide("0990000 0000000 0100000 9", 3), "9|9|0|0|0|0");
    assert_string_equal(divide("0990000 0000000 0100000 9", 4),
                        "9|9|0|0|0|0|000000001000009000000");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_week_is_divided_in_the_first_way_that_suits),
        cmocka_unit_test(no_bound_tells_on_which_day_a_lone_visitor_came),
        cmocka_unit_test(a_week_with_too_few_joins_those_after_it_and_the_empty_ones_before),
        cmocka_unit_test(too_few_at_the_very_end_join_only_the_last_part_that_has_enough),
        cmocka_unit_test(sealed_bounds_are_those_that_no_later_week_can_move),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
