#include "history/withhold.h"
#include "unit/support.h"

enum { VIEWS = 4, OUTSIDE = VIEWS, SIDE = VIEWS + 1, CELLS = SIDE * SIDE, GROUPS = 4 };
enum { A, B, C, D };

TEST(reach_is_withheld_near_nobody_and_near_everybody)
{
    for (uint64_t reach = 0; reach <= 10; reach++) {
        assert_int_equal(withhold_reach(reach, 10, 3), ".ww.....ww."[reach] == 'w');
        assert_false(withhold_reach(reach, 10, 1));
    }
    assert_true(withhold_reach(2, 2, 3));
    assert_false(withhold_reach(0, 2, 3));
}

/* Fills `shown` with what a reader sees, which is UINT64_MAX where a group is withheld. */
static void publish_groups(const uint64_t *groups, uint64_t min_sessions, uint64_t *shown)
{
    for (size_t i = 0; i < GROUPS; i++)
        shown[i] = withhold_group(groups, GROUPS, i, min_sessions) ? UINT64_MAX : groups[i];
}

TEST(groups_are_shown_unless_one_is_rare)
{
    const uint64_t hidden = UINT64_MAX;
    const uint64_t cases[][2][GROUPS] = {
        {{40, 5, 0, 0}, {40, 5, 0, 0}},
        {{40, 9, 7, 4}, {40, 9, hidden, hidden}},
        {{40, 9, 1, 0}, {40, hidden, hidden, hidden}},
        {{2, 0, 0, 0}, {hidden, hidden, hidden, hidden}},
    };
    uint64_t shown[GROUPS];

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        publish_groups(cases[i][0], 5, shown);
        assert_memory_equal(shown, cases[i][1], sizeof shown);
    }
}

/*
 * Whether some other size of the group at `index` would give the same total and the same published
 * figures. If so, a reader cannot work its size out.
 */
static bool group_is_in_doubt(const uint64_t *groups, size_t index, uint64_t min_sessions)
{
    uint64_t total = groups[0] + groups[1] + groups[2] + groups[3];
    uint64_t shown[GROUPS], other[GROUPS], other_shown[GROUPS];

    publish_groups(groups, min_sessions, shown);
    for (other[0] = 0; other[0] <= total; other[0]++) {
        for (other[1] = 0; other[0] + other[1] <= total; other[1]++) {
            for (other[2] = 0; other[0] + other[1] + other[2] <= total; other[2]++) {
                other[3] = total - other[0] - other[1] - other[2];
                publish_groups(other, min_sessions, other_shown);
                if (other[index] != groups[index] && memcmp(shown, other_shown, sizeof shown) == 0)
                    return true;
            }
        }
    }
    return false;
}

TEST(no_rare_group_is_shown_or_can_be_worked_out)
{
    uint64_t seed = 1;

    for (int round = 0; round < 2000; round++) {
        uint64_t min_sessions = 2 + support_random(&seed, 4);
        uint64_t groups[GROUPS];

        for (size_t i = 0; i < GROUPS; i++)
            groups[i] = support_random(&seed, 8);
        for (size_t i = 0; i < GROUPS; i++) {
            bool withheld = withhold_group(groups, GROUPS, i, min_sessions);

            assert_true(withheld || groups[i] == 0 || groups[i] >= min_sessions);
            assert_true(!withheld || group_is_in_doubt(groups, i, min_sessions));
        }
    }
}

struct paths {
    struct step cells[CELLS];
    uint64_t min_sessions;
};

static struct paths no_paths(uint64_t min_sessions)
{
    struct paths paths = {.min_sessions = min_sessions};

    for (size_t i = 0; i < CELLS; i++)
        paths.cells[i] = (struct step){.from = i / SIDE, .to = i % SIDE};
    return paths;
}

/* Adds that many sessions. Each opens the views named by `letters`, in that order. */
static void walk(struct paths *paths, uint64_t sessions, const char *letters)
{
    bool taken[CELLS] = {false};
    size_t from = OUTSIDE;

    do {
        size_t to = *letters ? (size_t)(*letters - 'A') : OUTSIDE;
        size_t cell = from * SIDE + to;

        paths->cells[cell].transitions += sessions;
        paths->cells[cell].sessions += taken[cell] ? 0 : sessions;
        taken[cell] = true;
        from = to;
    } while (*letters++);
}

static void judge(struct paths *paths)
{
    assert_true(withhold_steps(paths->cells, CELLS, VIEWS, paths->min_sessions));
}

static enum step_verdict verdict_of(const struct paths *paths, size_t from, size_t to)
{
    return paths->cells[from * SIDE + to].verdict;
}

TEST(a_step_is_judged_by_its_sessions_and_not_its_transitions)
{
    struct paths paths = no_paths(5);

    walk(&paths, 4, "ABABABABABAB");
    judge(&paths);
    assert_int_equal(verdict_of(&paths, A, B), STEP_OMITTED);
}

TEST(common_steps_are_all_shown_when_none_is_rare)
{
    struct paths paths = no_paths(5);

    walk(&paths, 5, "ABBC");
    judge(&paths);
    assert_int_equal(verdict_of(&paths, A, B), STEP_SHOWN);
    assert_int_equal(verdict_of(&paths, B, C), STEP_SHOWN);
    assert_int_equal(verdict_of(&paths, B, B), STEP_OMITTED);
    assert_int_equal(verdict_of(&paths, OUTSIDE, A), STEP_OMITTED);
    assert_int_equal(verdict_of(&paths, A, C), STEP_OMITTED);
}

TEST(a_step_that_would_give_a_rare_one_away_loses_its_count)
{
    struct paths paths = no_paths(5);

    walk(&paths, 20, "ABB");
    /* 21 sessions reach B, so showing that 20 came from A would reveal this one. */
    walk(&paths, 1, "CB");
    judge(&paths);
    assert_int_equal(verdict_of(&paths, C, B), STEP_OMITTED);
    assert_int_equal(verdict_of(&paths, A, B), STEP_WITHHELD);
}

TEST(nothing_is_withheld_if_starts_and_ends_already_hide_a_rare_step)
{
    struct paths paths = no_paths(5);

    walk(&paths, 20, "AB");
    walk(&paths, 5, "CD");
    walk(&paths, 5, "B");
    walk(&paths, 5, "C");
    walk(&paths, 1, "CB");
    judge(&paths);
    assert_int_equal(verdict_of(&paths, A, B), STEP_SHOWN);
    assert_int_equal(verdict_of(&paths, C, D), STEP_SHOWN);
}

/*
 * The steps form a table, with a row for each view that is left and a column for each view that is
 * opened. A reader knows the total of each row and column, and can subtract some columns from some
 * rows. This holds the steps that do not cancel out, as masks with a bit for each cell. The
 * `margins` of subtract() chooses what to subtract: it has a bit for each row, and then one for
 * each column.
 */
struct remainder {
    uint32_t rare, hidden_common, shown;
};

static struct remainder subtract(const struct paths *paths, unsigned margins)
{
    struct remainder remainder = {0};

    for (size_t i = 0; i < CELLS; i++) {
        const struct step *step = &paths->cells[i];
        bool cancels = (margins >> step->from & 1) == (margins >> (SIDE + step->to) & 1);

        if (cancels || step->sessions == 0)
            continue;
        if (step->verdict == STEP_SHOWN)
            remainder.shown |= 1U << i;
        else if (step->sessions < paths->min_sessions)
            remainder.rare |= 1U << i;
        else if (step->from != step->to) /* a reader may know how often a view follows itself */
            remainder.hidden_common |= 1U << i;
    }
    return remainder;
}

/*
 * Whether the totals of rows and columns already reveal exactly these rare steps, without the help
 * of any step that is shown.
 */
static bool opens_alone_give(const struct paths *paths, uint32_t rare)
{
    for (unsigned margins = 0; margins < 1U << 2 * SIDE; margins++) {
        struct remainder remainder = subtract(paths, margins);

        if (remainder.rare == rare && !remainder.hidden_common && !remainder.shown)
            return true;
    }
    return false;
}

static void assert_subtraction_gains_nothing(const struct paths *paths)
{
    for (unsigned margins = 1; margins < 1U << 2 * SIDE; margins++) {
        struct remainder left = subtract(paths, margins);
        bool one_margin = (margins & (margins - 1)) == 0;

        if (left.rare && left.shown && !left.hidden_common)
            assert_true(!one_margin && opens_alone_give(paths, left.rare));
    }
}

static struct paths random_paths(uint64_t *seed)
{
    struct paths paths = no_paths(2 + support_random(seed, 4));

    for (uint32_t walks = 1 + support_random(seed, 7); walks > 0; walks--) {
        char letters[6] = "";

        for (uint32_t length = 1 + support_random(seed, 5); length > 0; length--)
            letters[length - 1] = (char)('A' + support_random(seed, VIEWS));
        walk(&paths, 1 + support_random(seed, 9), letters);
    }
    return paths;
}

TEST(no_subtraction_of_shown_steps_isolates_rare_ones)
{
    uint64_t seed = 1;
    size_t verdicts[STEP_SHOWN + 1] = {0};

    for (int round = 0; round < 1000; round++) {
        struct paths paths = random_paths(&seed);

        judge(&paths);
        for (const struct step *step = paths.cells; step < paths.cells + CELLS; step++) {
            assert_true(step->verdict == STEP_OMITTED || step->sessions >= paths.min_sessions);
            verdicts[step->verdict]++;
        }
        assert_subtraction_gains_nothing(&paths);
    }
    assert_true(verdicts[STEP_WITHHELD] > 0 && verdicts[STEP_SHOWN] > 2 * verdicts[STEP_WITHHELD]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reach_is_withheld_near_nobody_and_near_everybody),
        cmocka_unit_test(groups_are_shown_unless_one_is_rare),
        cmocka_unit_test(no_rare_group_is_shown_or_can_be_worked_out),
        cmocka_unit_test(a_step_is_judged_by_its_sessions_and_not_its_transitions),
        cmocka_unit_test(common_steps_are_all_shown_when_none_is_rare),
        cmocka_unit_test(a_step_that_would_give_a_rare_one_away_loses_its_count),
        cmocka_unit_test(nothing_is_withheld_if_starts_and_ends_already_hide_a_rare_step),
        cmocka_unit_test(no_subtraction_of_shown_steps_isolates_rare_ones),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
