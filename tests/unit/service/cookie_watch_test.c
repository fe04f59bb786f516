#include <stdio.h>

#include "service/cookie_watch.h"
#include "unit/support.h"

static struct cookie_watch watch;

static int start_afresh(__attribute__((unused)) void **state)
{
    memset(&watch, 0, sizeof watch);
    return 0;
}

static void post(unsigned visitor, bool has_id, int64_t second)
{
    char address[sizeof "2001:db8:ffff:ffff::1"];

    snprintf(address, sizeof address, "2001:db8:%x:%x::1", visitor >> 16, visitor & 0xffff);
    cookie_watch_note(&watch, has_id, text_from(address), second * 1000);
}

TEST(visitors_who_keep_coming_without_an_id_raise_the_alarm_until_ids_come)
{
    for (unsigned batch = 0; batch < 315; batch++) {
        assert_false(batch < 50 && cookie_watch_is_alarmed(&watch));
        post(batch / 10, false, batch * 30); /* a quiet site */
    }
    assert_true(cookie_watch_is_alarmed(&watch));
    for (unsigned batch = 0; batch < 6; batch++)
        post(0, true, 315 * 30);
    assert_false(cookie_watch_is_alarmed(&watch));
}

TEST(visitors_who_each_send_one_batch_raise_no_alarm)
{
    for (unsigned visitor = 0; visitor < 200000; visitor++) {
        post(visitor % 5 == 0 ? 0 : visitor, false, visitor / 30); /* a fifth share an address */
        assert_false(cookie_watch_is_alarmed(&watch));
    }
}

TEST(visitors_who_send_one_batch_an_hour_raise_no_alarm)
{
    for (unsigned batch = 0; batch < 1000; batch++) {
        post(batch % 10, false, batch * 360);
        assert_false(cookie_watch_is_alarmed(&watch));
    }
}

TEST(a_shared_address_raises_no_alarm_if_some_there_have_an_id)
{
    for (unsigned batch = 0; batch < 1000; batch++) {
        post(0, batch % 10 == 0, 0);
        assert_false(cookie_watch_is_alarmed(&watch));
    }
}

TEST(an_address_is_wiped_after_a_minute)
{
    static const struct cookie_watch empty;

    post(1, false, 100);
    cookie_watch_expire(&watch, 159000);
    assert_memory_not_equal(&watch, &empty, sizeof watch);
    cookie_watch_expire(&watch, 160000);
    assert_memory_equal(&watch, &empty, sizeof watch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(
            visitors_who_keep_coming_without_an_id_raise_the_alarm_until_ids_come, start_afresh),
        cmocka_unit_test_setup(visitors_who_each_send_one_batch_raise_no_alarm, start_afresh),
        cmocka_unit_test_setup(visitors_who_send_one_batch_an_hour_raise_no_alarm, start_afresh),
        cmocka_unit_test_setup(a_shared_address_raises_no_alarm_if_some_there_have_an_id,
                               start_afresh),
        cmocka_unit_test_setup(an_address_is_wiped_after_a_minute, start_afresh),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
