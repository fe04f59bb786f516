#include "base/buffer.h"
#include "base/utf8.h"
#include "unit/support.h"

TEST(take_splits_at_each_separator)
{
    struct text rest = TEXT("a,,b");

    assert_text_equal(text_take(&rest, ','), "a");
    assert_text_equal(text_take(&rest, ','), "");
    assert_text_equal(text_take(&rest, ','), "b");
    assert_int_equal(rest.length, 0);
}

TEST(numbers_are_digits_that_fit)
{
    static const char *const bad[] = {
        "", "-1", "+1", " 1", "1.0", "18446744073709551616", "99999999999999999999"};
    uint64_t number = 0;

    assert_true(text_to_number(TEXT("18446744073709551615"), &number));
    assert_true(number == UINT64_MAX);
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(text_to_number(text_from(bad[i]), &number));
}

TEST(a_nul_is_never_allowed_or_copied)
{
    char string[8];

    assert_false(text_is_made_of(TEXT("a\0"), "a"));
    assert_false(text_copy(TEXT("a\0b"), string, sizeof string));
    assert_false(text_copy(TEXT("12345678"), string, sizeof string));
}

TEST(utf8_refuses_what_is_not_well_formed)
{
    static const char *const bad[] = {"\x80",  "\xc0\xaf",     "\xe2\x82",
                                      "\xc3(", "\xed\xa0\x80", "\xf4\x90\x80\x80"};
    uint32_t character = 0;

    assert_int_equal(utf8_decode(TEXT("\xe2\x82\xac!"), &character), 3);
    assert_int_equal(character, 0x20ac);
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_int_equal(utf8_decode(text_from(bad[i]), &character), 0);
}

TEST(utf8_trim_strips_as_python_does)
{
    assert_text_equal(utf8_trim(TEXT("\xc2\xa0\x1c x \xc3\xa0\xe3\x80\x80\n")), "x \xc3\xa0");
    assert_text_equal(utf8_trim(TEXT(" \t")), "");
}

TEST(a_buffer_leaves_out_what_does_not_fit)
{
    char storage[6];
    struct buffer buffer = BUFFER_OVER(storage);

    buffer_add_number(&buffer, 1024);
    assert_false(buffer.overflowed);
    buffer_add(&buffer, TEXT("abc"));
    buffer_printf(&buffer, "%d", 10); /* its NUL would not fit */
    assert_true(buffer.overflowed);
    assert_text_equal(buffer_text(&buffer), "1024");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(take_splits_at_each_separator),
        cmocka_unit_test(numbers_are_digits_that_fit),
        cmocka_unit_test(a_nul_is_never_allowed_or_copied),
        cmocka_unit_test(utf8_refuses_what_is_not_well_formed),
        cmocka_unit_test(utf8_trim_strips_as_python_does),
        cmocka_unit_test(a_buffer_leaves_out_what_does_not_fit),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
