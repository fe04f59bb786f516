#include "tally/tally.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "events/schema_file.h"
#include "retention/reclaim.h"
#include "store/ledger.h"
#include "store/ledger_lock.h"
#include "unit/support.h"

#define OPENED(day, rest)                                                                          \
    "ts=2026-03-0" day "T10:00:00Z event=view_opened schema_version=1 " rest "\n"
#define FIRST_ID "00000000000000000000000000000001"
#define SECOND_ID "00000000000000000000000000000002"

static const struct settings settings = {
    .hosted = true, .history = true, .root = ".", .max_log_bytes = 1 << 20};

static void write_logs(void)
{
    assert_int_equal(mkdir(FIRST_ID, 0700) | mkdir(SECOND_ID, 0700), 0);
    // clang-format off
    support_write_file(FIRST_ID "/events.log",
                       OPENED("2", "view=graph") "garbage\n" OPENED("1", "view=npe")
                       OPENED("3", "view=hologram") OPENED("2", "view=graph") OPENED("2", "view=npe"));
    support_write_file(SECOND_ID "/events.log",
                       OPENED("1", "view=graph") OPENED("1", "view=mlir count=5") OPENED("1", "view=npe"));
    // clang-format on
}

static void assert_step(const struct tally *tally, const char *from, const char *to,
                        uint64_t transitions, uint64_t sessions)
{
    struct amount step = tally_step(tally, text_from(from), text_from(to));

    assert_int_equal(step.count, transitions);
    assert_int_equal(step.sessions, sessions);
}

static void assert_aggregates(const struct schema *schema, uint64_t reclaimed_logs)
{
    const uint64_t numbers[NUMBER_COUNT] = {[NUMBER_LOGS] = 2,
                                            [NUMBER_SESSIONS] = 2,
                                            [NUMBER_FOLLOWED] = 2,
                                            [NUMBER_UNORDERED] = 1,
                                            [NUMBER_ACTIVE_DAYS] = 1,
                                            [NUMBER_ACTIVE_DAYS + 2] = 1,
                                            [NUMBER_FOLLOWED_ENGAGEMENT] = 2,
                                            [NUMBER_COMPACTED] = 1,
                                            [NUMBER_VISITORS] = 2,
                                            [NUMBER_RETURNED_VISITORS] = 1,
                                            [NUMBER_MALFORMED_LINES] = 1};
    const struct tally_wants wants = {.parts = FIGURES_ALL};
    struct tally tally;
    struct problem problem;

    assert_true(tally_read(&tally, &settings, schema, &wants, &problem));
    assert_int_equal(tally.reclaimed_logs, reclaimed_logs);
    assert_memory_equal(tally.numbers, numbers, sizeof numbers);
    assert_int_equal(tally_reach(&tally, TEXT("graph")), 2);
    assert_int_equal(tally_reach(&tally, TEXT("mlir")), 1);
    assert_step(&tally, "graph", "npe", 1, 1);
    assert_step(&tally, "npe", "graph", 0, 0);
    assert_step(&tally, "graph", "mlir", 0, 0);
    assert_step(&tally, "graph", FIGURES_OUTSIDE, 2, 2);
    assert_step(&tally, FIGURES_OUTSIDE, "graph", 3, 2);
    assert_step(&tally, "npe", FIGURES_OUTSIDE, 3, 2);
    tally_free(&tally);
}

TEST(the_aggregates_of_sessions_survive_reclaiming)
{
    struct schema schema;
    struct root root;
    struct reclaim_outcome outcome;
    struct problem problem;

    support_load_schema(&schema);
    write_logs();
    root_init(&root, ".");
    assert_int_equal(root_refresh(&root), 0);
    for (uint64_t gone = 0; gone <= 2; gone++) {
        struct reclaim_request request = {.root = &root,
                                          .gathered =
                                              analyser_options_for(&settings, &schema, FIGURES_ALL),
                                          .archive = -1,
                                          .rules = {.idle_seconds = UINT64_MAX,
                                                    .max_age_seconds = UINT64_MAX,
                                                    .over_bytes = UINT64_MAX,
                                                    .keep = 2 - gone}};
        assert_true(reclaim(&request, &outcome, &problem));
        assert_aggregates(&schema, gone);
    }
    root_close(&root);
    schema_free(&schema);
}

static bool read_ledger(struct ledger *ledger, char *bytes, size_t length)
{
    struct problem problem;
    FILE *stream = fmemopen(bytes, length, "r");

    ledger_free(ledger);
    bool read = ledger_read(ledger, stream, FIGURES_ALL, &problem);
    fclose(stream);
    return read;
}

TEST(no_change_of_one_byte_in_a_ledger_goes_unnoticed)
{
    struct ledger ledger = {.round = 3};
    struct schema schema;

    support_load_schema(&schema);
    struct figures *figures = &sections_choose(&ledger.sections, &schema)->figures;
    figures->numbers[NUMBER_LOGS] = UINT64_MAX;
    assert_non_null(counters_add(&figures->tables[TABLE_TOTALS], TEXT("view_opened view=graph"),
                                 (struct amount){.count = 7, .lines = 2}));
    assert_true(timeline_add_one(&figures->timelines[TIMELINE_TOTALS], DATE_LAST, 0, 5));
    assert_true(timeline_add_one(&ledger.refused, DATE_FIRST, 0, 9));
    struct text text = ledger_format(&ledger);
    char *bytes = (char *)text.data;
    for (size_t at = 0; at < text.length; at++) {
        assert_false(read_ledger(&ledger, bytes, at));
        bytes[at] ^= 1;
        assert_false(read_ledger(&ledger, bytes, text.length));
        bytes[at] ^= 1;
    }
    assert_true(read_ledger(&ledger, bytes, text.length));
    assert_true(ledger.round == 3 && sections_sum(&ledger.sections, NUMBER_LOGS) == UINT64_MAX);
    assert_int_equal(timeline_get(&ledger.refused, DATE_FIRST, 0), 9);
    ledger_free(&ledger);
    schema_free(&schema);
    free(bytes);
}

TEST(readers_share_the_ledgers_lock_and_nobody_waits_for_ever)
{
    struct root root;
    struct ledger_lock first;
    struct ledger_lock second;
    struct problem problem;

    root_init(&root, ".");
    assert_int_equal(root_refresh(&root), 0);
    assert_true(ledger_lock_acquire(&first, &root, LEDGER_LOCK_EXCLUSIVE, 0, &problem));
    assert_false(ledger_lock_acquire(&second, &root, LEDGER_LOCK_SHARED, 5, &problem));
    assert_int_equal(problem.status, EX_TEMPFAIL);
    ledger_lock_release(&first);
    assert_true(ledger_lock_acquire(&first, &root, LEDGER_LOCK_SHARED, 0, &problem));
    assert_true(ledger_lock_acquire(&second, &root, LEDGER_LOCK_SHARED, 0, &problem));
    ledger_lock_release(&second);
    assert_false(ledger_lock_acquire(&second, &root, LEDGER_LOCK_EXCLUSIVE, 5, &problem));
    assert_int_equal(problem.status, EX_TEMPFAIL);
    ledger_lock_release(&first);
    root_close(&root);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(the_aggregates_of_sessions_survive_reclaiming),
        cmocka_unit_test(no_change_of_one_byte_in_a_ledger_goes_unnoticed),
        scratch_test(readers_share_the_ledgers_lock_and_nobody_waits_for_ever),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
