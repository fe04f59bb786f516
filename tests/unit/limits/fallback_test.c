#include "limits/fallback.h"
#include "unit/support.h"

enum { LIMIT = 5, LOGS = 3, USES = 20000, MINUTE_MS = 60000, MUCH_LATER_MS = 1000000000 };

TEST(the_limit_holds_in_any_60_seconds_and_no_wait_is_too_long)
{
    struct fallback fallback = {0};
    int64_t admitted[LOGS][LIMIT] = {{0}}; /* for each log, a ring of its latest admission times */
    size_t counts[LOGS] = {0};
    uint64_t seed = 1;
    int64_t now_ms = 0;

    for (int i = 0; i < USES; i++) {
        now_ms += support_random(&seed, support_random(&seed, 100) == 0 ? 90000 : 4000);
        uint32_t log = support_random(&seed, LOGS);
        int64_t *oldest = &admitted[log][counts[log] % LIMIT];
        int64_t age_ms = counts[log] < LIMIT ? MUCH_LATER_MS : now_ms - *oldest;

        fallback_expire(&fallback, now_ms);
        unsigned wait = fallback_use(&fallback, 1 + log * FALLBACK_SLOTS, LIMIT, now_ms);
        if (wait > 0) {
            assert_true(age_ms < MINUTE_MS + 1000);
            assert_true(age_ms + wait * 1000 > MINUTE_MS);
            assert_true(age_ms + wait * 1000 < MINUTE_MS + 2000);
            continue;
        }
        assert_true(age_ms > MINUTE_MS);
        *oldest = now_ms;
        counts[log]++;
    }
    assert_in_range(counts[0], USES / 20, USES / 4);
    fallback_expire(&fallback, now_ms + MUCH_LATER_MS);
    assert_null(fallback.slots);
}

TEST(a_full_table_forgets_the_quietest_log)
{
    struct fallback fallback = {0};

    for (uint64_t log = 1; log <= 2 * FALLBACK_SLOTS; log++)
        assert_int_equal(fallback_use(&fallback, log, 1, log > FALLBACK_SLOTS ? 2000 : 0), 0);
    assert_int_equal(fallback_use(&fallback, FALLBACK_SLOTS + 100, 1, 2000), 61);
    assert_int_equal(fallback_use(&fallback, 100, 1, 2000), 0);
    fallback_expire(&fallback, MUCH_LATER_MS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_limit_holds_in_any_60_seconds_and_no_wait_is_too_long),
        cmocka_unit_test(a_full_table_forgets_the_quietest_log),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
