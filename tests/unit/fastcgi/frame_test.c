#include "base/buffer.h"
#include "fastcgi/frame.h"
#include "unit/support.h"

/* A record of request 1. `type` and `length` are one-byte strings, such as "\4". */
#define RECORD(type, length, content) "\1" type "\0\1\0" length "\0\0" content
#define BEGIN RECORD("\1", "\10", "\0\1\1\0\0\0\0\0")
#define PARAMS(length, content) RECORD("\4", length, content)
#define STDIN(length, content) RECORD("\5", length, content)
#define PADDED(type, length, content) "\1" type "\0\1\0" length "\3\0" content "pad"
#define HEAD BEGIN PARAMS("\3", "\1\200\0") PARAMS("\5", "\0\2Axy") PARAMS("\0", "")

TEST(a_request_is_partial_until_its_last_byte)
{
    struct text request = TEXT(HEAD STDIN("\3", "one") PADDED("\5", "\3", "two") STDIN("\0", ""));
    struct frame frame = frame_scan(request, 100);

    assert_int_equal(frame.state, FRAME_COMPLETE);
    assert_int_equal(frame.length, request.length);
    assert_int_equal(frame.body_length, 6);
    while (request.length-- > 0)
        assert_int_equal(frame_scan(request, 100).state, FRAME_PARTIAL);
}

TEST(the_excess_starts_after_the_record_that_passes_the_limit)
{
    struct text request = TEXT(HEAD STDIN("\3", "one") STDIN("\3", "two") STDIN("\3", "six"));

    assert_int_equal(frame_scan(request, 2).excess_offset, sizeof(HEAD STDIN("\3", "one")) - 1);
    assert_int_equal(frame_scan(request, 6).excess_offset, request.length);
}

TEST(what_libfcgi_could_choke_on_is_broken)
{
    const struct text bad[] = {
        TEXT("GET / HTTP/1.1\r\n"),
        TEXT(PARAMS("\0", "")),
        TEXT(BEGIN BEGIN),
        TEXT(PADDED("\1", "\10", "\0\1\1\0\0\0\0\0")),
        TEXT(BEGIN PADDED("\4", "\0", "")),
        TEXT(HEAD PADDED("\5", "\0", "")),
        TEXT(BEGIN STDIN("\0", "")),
        TEXT(BEGIN "\1\4\0\2\0\0\0\0"),
        TEXT(RECORD("\1", "\10", "\0\2\1\0\0\0\0\0")),
        TEXT(BEGIN PARAMS("\2", "\377\377") PARAMS("\2", "\377\377")),
        TEXT(BEGIN PARAMS("\3", "\1\1A") PARAMS("\0", "")),
    };

    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_int_equal(frame_scan(bad[i], 100).state, FRAME_BROKEN);
}

TEST(parameters_have_a_bound_in_all)
{
    static char storage[FRAME_MAX_BYTES];
    struct buffer request = BUFFER_OVER(storage);

    buffer_add(&request, TEXT(BEGIN));
    for (size_t total = 0; total < FRAME_MAX_PARAMETER_BYTES; total += 4)
        buffer_add(&request, TEXT(PARAMS("\4", "\1\1Ax")));
    assert_int_equal(frame_scan(buffer_text(&request), 100).state, FRAME_PARTIAL);
    buffer_add(&request, TEXT(PARAMS("\4", "\1\1Ax")));
    assert_int_equal(frame_scan(buffer_text(&request), 100).state, FRAME_BROKEN);
}

TEST(a_management_record_is_found_wherever_it_comes)
{
    struct frame frame = frame_scan(TEXT(BEGIN "\1\11\0\0\0\0\0\0" PARAMS("\0", "")), 100);

    assert_int_equal(frame.state, FRAME_MANAGEMENT);
    assert_int_equal(frame.length, sizeof BEGIN - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_request_is_partial_until_its_last_byte),
        cmocka_unit_test(the_excess_starts_after_the_record_that_passes_the_limit),
        cmocka_unit_test(what_libfcgi_could_choke_on_is_broken),
        cmocka_unit_test(parameters_have_a_bound_in_all),
        cmocka_unit_test(a_management_record_is_found_wherever_it_comes),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
