#include <stdlib.h>

#include "config/env_file.h"
#include "unit/support.h"

static void assert_reads(const char *source, const char *expected)
{
    struct env_file file;
    struct problem problem;

    assert_true(env_file_parse(&file, text_from(source), &problem));
    assert_non_null(env_file_get(&file, "A"));
    assert_string_equal(env_file_get(&file, "A"), expected);
    env_file_free(&file);
}

TEST(unquoted_values_end_at_a_comment)
{
    assert_reads("A=b", "b");
    assert_reads("  export \t A = b c \t# note", "b c");
    assert_reads("A=b#c", "b#c");
    assert_reads("A=b\\n\"c\"", "b\\n\"c\"");
    assert_reads("# A=a\n'A'=b\n\n", "b");
    assert_reads("A", "");
}

TEST(each_kind_of_quote_has_its_own_escapes)
{
    assert_reads("A=' b\\n\\'\\\\ # c' # note", " b\\n'\\ # c");
    assert_reads("A=\"b\\n\\t\\\"\\q\"", "b\n\t\"\\q");
    assert_reads("A=\"b\\\\\"", "b\\");
    assert_reads("A=\"two\r\nlines\"", "two\nlines");
}

TEST(a_bom_and_any_line_end_change_nothing)
{
    assert_reads("\xef\xbb\xbf"
                 "A=b\r\nB=c\r\n",
                 "b");
    assert_reads("B=c\rA=b\r", "b");
}

TEST(the_last_value_wins)
{
    assert_reads("A=1\nA=2\nA='broken", "2");
}

TEST(references_prefer_the_environment)
{
    setenv("ENV_FILE_TEST", "outer", 1);
    assert_reads("ENV_FILE_TEST=inner\nB_=b\nA='${ENV_FILE_TEST}${B_}${NO_SUCH:-d}${NO_SUCH}'",
                 "outerbd");
    assert_reads("A=$B_ ${B_:x} ${B_", "$B_ ${B_:x} ${B_");
}

TEST(a_broken_statement_is_noted_with_its_line)
{
    struct env_file file;
    struct problem problem;

    assert_true(env_file_parse(&file, TEXT("\nB=\"x\" y\nA=b"), &problem));
    assert_string_equal(file.entries[0].name, "B");
    assert_null(file.entries[0].value);
    assert_int_equal(file.entries[0].line, 2);
    assert_string_equal(env_file_get(&file, "A"), "b");
    env_file_free(&file);
}

TEST(references_cannot_grow_without_bound)
{
    char storage[1024];
    struct buffer source = BUFFER_OVER(storage);
    struct env_file file;
    struct problem problem;

    buffer_add(&source, TEXT("A_=0123456789\n"));
    for (int i = 0; i < 40; i++)
        buffer_add(&source, TEXT("A_=${A_}${A_}\n"));
    assert_false(env_file_parse(&file, buffer_text(&source), &problem));
    assert_contains(problem.text, "bytes of values");
    env_file_free(&file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unquoted_values_end_at_a_comment),
        cmocka_unit_test(each_kind_of_quote_has_its_own_escapes),
        cmocka_unit_test(a_bom_and_any_line_end_change_nothing),
        cmocka_unit_test(the_last_value_wins),
        cmocka_unit_test(references_prefer_the_environment),
        cmocka_unit_test(a_broken_statement_is_noted_with_its_line),
        cmocka_unit_test(references_cannot_grow_without_bound),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
