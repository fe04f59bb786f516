#include "base/json_scan.h"
#include "unit/support.h"

static bool is_json(struct text source)
{
    struct json_scan scan = json_scan_start(source);

    json_scan_take(&scan);
    return json_scan_finish(&scan);
}

TEST(takes_what_python_takes)
{
    static const char *const good[] = {
        "0",
        "-0.5e+10",
        " [ ] ",
        "{ }",
        "[[],{},[{}]]",
        "{\"a\" : [1 , true,null] ,\"\":\"\"}\r\n",
        "[NaN,-Infinity,Infinity]",
        "123456789012345678901234567890",
        "1e999",
        "\"\\ud800 \\u0000 \\/ \xc3\xa9\"",
    };

    for (size_t i = 0; i < COUNT_OF(good); i++)
        if (!is_json(text_from(good[i])))
            fail_msg("refused %s", good[i]);
}

TEST(refuses_what_python_refuses)
{
    static const char *const bad[] = {
        "",
        " ",
        "01",
        "1.",
        ".5",
        "+1",
        "1e",
        "-",
        "-NaN",
        "nul",
        "[1,]",
        "[,1]",
        "[1 2]",
        "[1}",
        "{\"a\"}",
        "{\"a\":}",
        "{\"a\":1,}",
        "{a:1}",
        "{1:1}",
        "[[]",
        "[]]",
        "{} {}",
        "\"a",
        "\"\\",
        "\"\\x\"",
        "\"\\u12\"",
        "\"\n\"",
        "\"\xc3\"",
        "\"\xed\xa0\x80\"",
        "'a'",
        "[\v1]",
    };

    for (size_t i = 0; i < COUNT_OF(bad); i++)
        if (is_json(text_from(bad[i])))
            fail_msg("took %s", bad[i]);
    assert_false(is_json(TEXT("[1]\0")));
}

TEST(depth_has_a_bound)
{
    static char nested[2 * (JSON_SCAN_MAX_DEPTH + 1)];

    memset(nested, '[', sizeof nested / 2);
    memset(nested + sizeof nested / 2, ']', sizeof nested / 2);
    assert_true(is_json((struct text){nested + 1, sizeof nested - 2}));
    assert_false(is_json((struct text){nested, sizeof nested}));
}

TEST(a_walk_gives_each_value_its_exact_bytes)
{
    struct json_scan scan = json_scan_start(TEXT("{ \"a\" : [ 1, {\"]\":2} ] , \"b\":[ ] }"));
    struct text key;

    assert_false(json_scan_enter(&scan, '['));
    assert_true(json_scan_enter(&scan, '{'));
    assert_true(json_scan_next_member(&scan, &key));
    assert_text_equal(key, "\"a\"");
    assert_text_equal(json_scan_take(&scan), "[ 1, {\"]\":2} ]");
    assert_true(json_scan_next_member(&scan, &key));
    assert_true(json_scan_enter(&scan, '['));
    assert_false(json_scan_next_item(&scan));
    assert_false(json_scan_finish(&scan));
    assert_false(json_scan_next_member(&scan, &key));
    assert_true(json_scan_finish(&scan));
}

TEST(strings_are_unescaped_for_comparing)
{
    char scratch[JSON_SCAN_STRING_BYTES];

    assert_text_equal(json_scan_string(TEXT("\"\\u0061\\/\\n\""), scratch), "a/\n");
    assert_text_equal(json_scan_string(TEXT("\"\\u0161\""), scratch), "\xff");
    assert_text_equal(json_scan_string(TEXT("12"), scratch), "");
}

TEST(an_escaped_string_that_is_too_long_is_not_cut)
{
    char scratch[JSON_SCAN_STRING_BYTES];
    char value[JSON_SCAN_STRING_BYTES + 5] = "\"\\n";

    memset(value + 3, 'a', sizeof value - 3);
    value[sizeof value - 1] = '"';
    assert_text_equal(json_scan_string((struct text){value, sizeof value}, scratch), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(takes_what_python_takes),
        cmocka_unit_test(refuses_what_python_refuses),
        cmocka_unit_test(depth_has_a_bound),
        cmocka_unit_test(a_walk_gives_each_value_its_exact_bytes),
        cmocka_unit_test(strings_are_unescaped_for_comparing),
        cmocka_unit_test(an_escaped_string_that_is_too_long_is_not_cut),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
