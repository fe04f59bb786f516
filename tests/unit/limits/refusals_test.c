#include "limits/refusals.h"
#include "unit/support.h"

static struct refusals refusals;

/* Makes up the hash of a log. All these hashes fall in the same set of the table. */
static union window_hash log_number(uint64_t number)
{
    return (union window_hash){.number = number * REFUSALS_SETS};
}

static int forget(void **state)
{
    (void)state;
    memset(&refusals, 0, sizeof refusals);
    return 0;
}

TEST(a_refusal_never_outlasts_the_window_and_its_wait_is_never_too_short)
{
    union window_hash log = log_number(1);

    /*
     * Redis was asked at 1000 and replied at 1040 with a wait of 5000 ms. So the log may be written
     * again from some time between 6000 and 6040.
     */
    refusals_add(&refusals, &log, 5000, 1000, 1040);
    assert_int_equal(refusals_wait_ms(&refusals, &log, 1040), 5000);
    assert_int_equal(refusals_wait_ms(&refusals, &log, 5998), 42);
    assert_int_equal(refusals_wait_ms(&refusals, &log, 5999), 0);
}

TEST(a_log_with_a_similar_hash_is_not_refused)
{
    union window_hash log = log_number(1);

    refusals_add(&refusals, &log, 5000, 1000, 1000);
    log.bytes[PROTOCOL_HASH_BYTES - 1] = 1;
    assert_int_equal(refusals_wait_ms(&refusals, &log, 1000), 0);
}

TEST(a_full_set_forgets_the_refusal_that_ends_first)
{
    static const int64_t waits_ms[REFUSALS_IN_A_SET + 1] = {9000, 8000, 2000, 7000, 6000};

    for (uint64_t i = 0; i < COUNT_OF(waits_ms); i++) {
        union window_hash log = log_number(i + 1);
        refusals_add(&refusals, &log, waits_ms[i], 1000, 1000);
        refusals_add(&refusals, &log, waits_ms[i], 1000, 1000); /* a repeat uses no second entry */
    }
    for (uint64_t i = 0; i < COUNT_OF(waits_ms); i++) {
        union window_hash log = log_number(i + 1);
        assert_int_equal(refusals_wait_ms(&refusals, &log, 1000), i == 2 ? 0 : waits_ms[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_refusal_never_outlasts_the_window_and_its_wait_is_never_too_short,
                               forget),
        cmocka_unit_test_setup(a_log_with_a_similar_hash_is_not_refused, forget),
        cmocka_unit_test_setup(a_full_set_forgets_the_refusal_that_ends_first, forget),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
