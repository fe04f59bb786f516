#include <unistd.h>

#include "store/batch_list.h"
#include "unit/support.h"

#define LINES TEXT("first\nsecond\n")

enum { DAY = 20812 };

static struct root root;
static struct log events;

static int set_up(void **state)
{
    int result = support_enter_scratch(state);

    root_init(&root, ".");
    assert_int_equal(root_refresh(&root), 0);
    log_init(&events, &root, LOG_PLACE_LOCAL);
    assert_int_equal(log_acquire(&events, LOG_CREATE, 0), 0);
    return result;
}

static int tear_down(void **state)
{
    log_close(&events);
    root_close(&root);
    return support_leave_scratch(state);
}

static void append(struct text lines)
{
    assert_int_equal(log_append(&events, lines, UINT64_MAX), 0);
}

static void list_batch(uint64_t key)
{
    struct batch_list list;

    assert_int_equal(batch_list_open(&list, &events), 0);
    assert_int_equal(batch_list_close(&list, batch_list_add(&list, key, LINES, DAY)), 0);
}

static bool was_written(uint64_t key)
{
    const struct batch_entry *found = NULL;
    struct batch_list list;

    assert_int_equal(batch_list_open(&list, &events), 0);
    assert_int_equal(batch_list_close(&list, batch_list_find(&list, key, &found)), 0);
    assert_true(!found || found->day == DAY);
    return found;
}

static void cut_log(off_t size)
{
    log_undo(&events, size);
    assert_int_equal(events.status.st_size, size);
}

static void rewrite_log(void)
{
    assert_int_equal(batch_list_confirm_all(&events), 0);
    cut_log(0);
    append(TEXT("summary\n"));
}

TEST(a_batch_is_written_only_once_the_log_has_its_lines)
{
    append(TEXT("torn"));
    list_batch(1);
    assert_false(was_written(1));
    append(LINES);
    assert_true(was_written(1));
    assert_false(was_written(2));
}

TEST(the_same_lines_from_another_batch_are_not_taken_for_it)
{
    append(LINES);
    list_batch(1);
    list_batch(2);
    append(LINES);
    assert_false(was_written(1));
    assert_true(was_written(2));
}

TEST(a_list_ends_with_its_log)
{
    list_batch(1);
    append(LINES);
    rewrite_log();
    assert_true(was_written(1));
    cut_log(0);
    list_batch(2);
    append(LINES);
    assert_false(was_written(1));
}

/* Every batch has the same lines, which is the hardest case. */
TEST(recent_batches_are_recognised_after_kills_undoing_and_rewrites)
{
    enum { BATCHES = 1500 };
    static bool is_written[BATCHES];
    uint64_t seed = 20;
    struct stat file;

    append(LINES);
    for (uint64_t key = 1; key < BATCHES; key++) {
        off_t start = events.status.st_size;
        uint32_t fate = support_random(&seed, 40);

        list_batch(key);
        if (fate == 0) /* killed before writing; another writer appends */
            append(TEXT("a longer line of another writer\n"));
        else if (fate == 1) /* killed halfway through the write */
            append(TEXT("first\nsec"));
        else if (fate > 3)
            append(LINES);
        if (fate == 4)
            cut_log(start);
        is_written[key] = fate > 4;
        if (support_random(&seed, 100) == 0)
            rewrite_log();

        for (uint64_t old = key, later = 0; old > 0 && later < BATCH_LIST_PROMISED; old--) {
            later += is_written[old];
            if (key - old < 3 || later == BATCH_LIST_PROMISED || key % 200 == 0)
                assert_int_equal(was_written(old), is_written[old]);
        }
    }
    assert_int_equal(stat(ROOT_BATCHES_NAME, &file), 0);
    assert_int_equal(file.st_size, BATCH_LIST_ENTRIES * sizeof(struct batch_entry));
}

int main(void)
{
#define LOG_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        LOG_TEST(a_batch_is_written_only_once_the_log_has_its_lines),
        LOG_TEST(the_same_lines_from_another_batch_are_not_taken_for_it),
        LOG_TEST(a_list_ends_with_its_log),
        LOG_TEST(recent_batches_are_recognised_after_kills_undoing_and_rewrites),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
