#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "store/creation_lock.h"
#include "store/log.h"
#include "unit/support.h"

#define ID "0123456789abcdef0123456789abcdef"
#define PATH ID "/events.log"

enum { NO_CAP = 1000 };

static struct root root = {.fd = -1};

static struct log closed_log(void)
{
    struct log log;

    if (root.fd < 0)
        root_init(&root, ".");
    assert_int_equal(root_refresh(&root), 0);
    log_init(&log, &root, (struct log_place){ID});
    return log;
}

static struct log locked_log(const char *content)
{
    struct log log = closed_log();

    assert_int_equal(log_open(&log, LOG_CREATE), 0);
    support_write_file(PATH, content);
    assert_int_equal(log_try_lock(&log), 0);
    return log;
}

TEST(the_cap_is_exact_and_counts_the_end_of_a_torn_line)
{
    struct log log = locked_log("torn");

    assert_int_equal(log_append(&log, TEXT("new\n"), 8), LOG_FULL);
    assert_string_equal(support_read_file(PATH), "torn");
    assert_int_equal(log_append(&log, TEXT("new\n"), 9), 0);
    assert_int_equal(log_append(&log, TEXT("\n"), 9), LOG_FULL);
    assert_string_equal(support_read_file(PATH), "torn\nnew\n");
    log_close(&log);
}

TEST(a_short_write_is_taken_back)
{
    struct log log = locked_log("old\n");
    struct rlimit usual;

    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){10, usual.rlim_max});
    int error = log_append(&log, TEXT("first\nsecond\n"), NO_CAP);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_int_equal(error, ENOSPC);
    assert_string_equal(support_read_file(PATH), "old\n");
    log_close(&log);
}

TEST(a_waiting_writer_notices_that_the_log_was_replaced)
{
    struct log holder = locked_log("old\n");
    struct log waiter = closed_log();

    assert_int_equal(log_open(&waiter, LOG_WRITE), 0);
    assert_int_equal(log_try_lock(&waiter), LOG_BUSY);
    assert_int_equal(rename(PATH, "archived"), 0);
    support_write_file(PATH, "new\n");
    log_close(&holder);
    assert_int_equal(log_try_lock(&waiter), LOG_MISSING);
}

TEST(no_symlink_is_followed_with_openat2_or_without)
{
    struct log log = closed_log();

    assert_int_equal(mkdir("elsewhere", 0700), 0);
    support_write_file("elsewhere/events.log", "");
    for (int i = 0; i < 2; i++, root.has_openat2 = false) {
        assert_int_equal(symlink("elsewhere", ID), 0);
        assert_true(log_is_failure(log_open(&log, LOG_CREATE)));
        assert_int_equal(unlink(ID) | mkdir(ID, 0700), 0);
        assert_int_equal(symlink("../elsewhere/events.log", PATH), 0);
        assert_true(log_is_failure(log_open(&log, LOG_CREATE)));
        assert_int_equal(unlink(PATH), 0);
        assert_int_equal(log_acquire(&log, LOG_CREATE, 0), 0);
        assert_int_equal(log_remove(&log), 0);
        log_close(&log);
    }
}

TEST(the_quota_counts_only_directories_that_hold_a_log)
{
    struct log log = locked_log("");
    uint64_t count = 0;

    assert_int_equal(mkdir("ffffffffffffffffffffffffffffffff", 0700) | mkdir("lost+found", 0700),
                     0);
    assert_int_equal(symlink(ID, "eeeeeeeeeeeeeeeeeeeeeeeeeeeeeeee"), 0);
    support_write_file("lost+found/events.log", "");
    assert_int_equal(root_count_logs(&root, &count), 0);
    assert_int_equal(count, 1);
    log_close(&log);
}

TEST(the_creation_lock_hands_its_token_on)
{
    struct creation_lock first, second;

    closed_log();
    assert_int_equal(creation_lock_try(&first, &root), 0);
    assert_int_equal(creation_lock_try(&second, &root), EWOULDBLOCK);
    assert_int_equal(creation_lock_set_token(&first, UINT64_MAX), 0);
    assert_int_equal(creation_lock_set_token(&first, 7), 0);
    creation_lock_release(&first);
    assert_int_equal(creation_lock_try(&second, &root), 0);
    assert_int_equal(second.token, 7);
    creation_lock_release(&second);
}

TEST(undoing_spares_what_a_writer_without_the_lock_has_added)
{
    struct log log = locked_log("");

    assert_int_equal(log_append(&log, TEXT("ours\n"), NO_CAP), 0);
    support_write_file(PATH, "ours\ntheirs\n");
    log_undo(&log, 0);
    assert_string_equal(support_read_file(PATH), "ours\ntheirs\n");
    log_close(&log);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(the_cap_is_exact_and_counts_the_end_of_a_torn_line),
        scratch_test(a_short_write_is_taken_back),
        scratch_test(a_waiting_writer_notices_that_the_log_was_replaced),
        scratch_test(no_symlink_is_followed_with_openat2_or_without),
        scratch_test(the_quota_counts_only_directories_that_hold_a_log),
        scratch_test(the_creation_lock_hands_its_token_on),
        scratch_test(undoing_spares_what_a_writer_without_the_lock_has_added),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
