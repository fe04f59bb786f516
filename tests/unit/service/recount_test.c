#include "service/recount.h"
#include "store/creation_lock.h"
#include "unit/support.h"

enum { LOGS = 5000, QUOTA = 5010, SERIAL = 70 };

static const struct root counted_root = {.inode = 9, .revision = 4};
static const struct recount_result counted = {
    .logs = LOGS, .serial = SERIAL, .inode = 9, .revision = 4};

/* Returns the estimated number of logs, or -1 if they must be counted on disk. */
static int64_t estimate(struct recount_result result, struct root root, uint64_t serial,
                        int64_t now_ms)
{
    uint64_t logs;

    return recount_estimate(&result, &root, serial, QUOTA, now_ms, &logs) ? (int64_t)logs : -1;
}

TEST(each_log_made_since_the_count_takes_a_slot)
{
    assert_int_equal(estimate(counted, counted_root, SERIAL, 0), LOGS);
    assert_int_equal(estimate(counted, counted_root, SERIAL + 9, 0), QUOTA - 1);
    assert_int_equal(estimate(counted, counted_root, SERIAL + 10, 0), -1);
    assert_int_equal(estimate(counted, counted_root, SERIAL - 1, 0), -1);
}

TEST(only_an_exact_count_of_an_unchanged_root_refuses)
{
    struct recount_result full = counted;

    full.logs = QUOTA;
    assert_int_equal(estimate(full, counted_root, SERIAL, 0), -1);
    full.is_exact = true;
    assert_int_equal(estimate(full, counted_root, SERIAL, 0), QUOTA);
    assert_int_equal(estimate(full, counted_root, SERIAL + 1, 0), -1);
    assert_int_equal(estimate(full, (struct root){.inode = 9, .revision = 5}, SERIAL, 0), -1);
}

TEST(a_count_that_is_old_small_or_of_another_root_is_not_used)
{
    struct recount_result small = counted;

    small.logs = RECOUNT_FEWEST_LOGS - 1;
    assert_int_equal(estimate(small, counted_root, SERIAL, 0), -1);
    assert_int_equal(estimate(counted, counted_root, SERIAL, RECOUNT_GOOD_FOR_MS + 1), -1);
    assert_int_equal(estimate(counted, (struct root){.inode = 10, .revision = 4}, SERIAL, 0), -1);
}

TEST(the_serial_counts_logs_and_leaps_when_an_earlier_release_makes_one)
{
    struct creation_lock lock;
    struct root root;
    char earlier[64];

    root_init(&root, ".");
    assert_int_equal(root_refresh(&root), 0);
    assert_int_equal(creation_lock_settled_serial(&root), 0);
    assert_int_equal(creation_lock_try(&lock, &root), 0);
    assert_int_equal(creation_lock_announce_log(&lock, 111), 0);
    /* The log has been announced, but may not exist yet, so it is not counted. */
    assert_int_equal(creation_lock_settled_serial(&root), 0);
    assert_int_equal(creation_lock_set_token(&lock, 111), 0);
    creation_lock_release(&lock);
    assert_int_equal(creation_lock_settled_serial(&root), 1);

    assert_true(text_copy(text_from(support_read_file(".creation.lock")), earlier, sizeof earlier));
    static const char first_line[] = "08849452671435249484\n";
    memcpy(earlier, first_line, sizeof first_line - 1);
    support_write_file(".creation.lock", earlier);
    assert_true(creation_lock_settled_serial(&root) > UINT32_MAX);
    root_close(&root);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_log_made_since_the_count_takes_a_slot),
        cmocka_unit_test(only_an_exact_count_of_an_unchanged_root_refuses),
        cmocka_unit_test(a_count_that_is_old_small_or_of_another_root_is_not_used),
        scratch_test(the_serial_counts_logs_and_leaps_when_an_earlier_release_makes_one),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
