#include <stdio.h>

#include "config/keys.h"
#include "unit/support.h"

static struct keys keys;
static struct problem problem;

static bool load(const char *key, const char *file, const char *fallbacks)
{
    static struct settings settings;

    snprintf(settings.secret_key, sizeof settings.secret_key, "%s", key);
    snprintf(settings.secret_key_file, sizeof settings.secret_key_file, "%s", file);
    snprintf(settings.secret_key_fallbacks, sizeof settings.secret_key_fallbacks, "%s", fallbacks);
    return keys_load(&keys, &settings, NULL, &problem);
}

TEST(the_minimum_length_counts_bytes_inside_the_whitespace)
{
    assert_false(load("1234567", "", ""));
    assert_false(load("\xc2\xa0 1234567\t\xe3\x80\x80", "", ""));
    assert_null(strstr(problem.text, "1234567"));
    assert_true(load("\xc3\xa9\xc3\xa9\xc3\xa9\xc3\xa9", "", ""));
    assert_true(load(" 12345678 ", "", ""));
    assert_text_equal(keys_get(&keys, 0), " 12345678 ");
}

TEST(the_default_key_is_named_as_such)
{
    assert_false(load("   90909   ", "", ""));
    assert_contains(problem.text, "default");
}

TEST(a_key_file_loses_one_line_end)
{
    support_write_file("key", "12345678\n\r\n");
    assert_true(load("", "key", ""));
    assert_text_equal(keys_get(&keys, 0), "12345678\n");
    assert_false(load("12345678", "key", ""));
    assert_contains(problem.text, "both");
}

TEST(fallbacks_follow_the_key_and_need_the_minimum_length)
{
    assert_true(load("12345678", "", "[\"abcdefgh\", \"ijklmnopq\"]"));
    assert_int_equal(keys.count, 3);
    assert_text_equal(keys_get(&keys, 2), "ijklmnopq");
    assert_false(load("12345678", "", "[\"short\"]"));
    assert_false(load("12345678", "", "[\"abcdefgh\", 12345678]"));
    assert_contains(problem.text, "JSON array of strings");
}

TEST(there_may_be_8_fallbacks)
{
#define TWO_KEYS "\"abcdefgh\",\"abcdefgh\""
#define EIGHT_KEYS TWO_KEYS "," TWO_KEYS "," TWO_KEYS "," TWO_KEYS
    assert_true(load("12345678", "", "[" EIGHT_KEYS "]"));
    assert_false(load("12345678", "", "[" EIGHT_KEYS ",\"abcdefgh\"]"));
    assert_contains(problem.text, "more than 8");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(the_minimum_length_counts_bytes_inside_the_whitespace),
        scratch_test(the_default_key_is_named_as_such),
        scratch_test(a_key_file_loses_one_line_end),
        scratch_test(fallbacks_follow_the_key_and_need_the_minimum_length),
        scratch_test(there_may_be_8_fallbacks),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
