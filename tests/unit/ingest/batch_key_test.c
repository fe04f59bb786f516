#include "ingest/batch_key.h"
#include "unit/support.h"

#define SIXTEEN "0123456789abc_-Z"
#define ID "\"" SIXTEEN "\""
#define LOADED "{\"event\":\"loaded\",\"details\":{\"kind\":\"npe\",\"source\":\"demo\"}}"
#define BARE "{\"event\":\"bare\"}"
#define EVENTS "[" LOADED "," BARE "]"

static uint64_t key_of(const char *id, const char *events)
{
    return batch_key(text_from(id), text_from(events));
}

TEST(an_id_is_a_string_of_16_to_64_plain_characters)
{
    static const char *const others[] = {"",
                                         "\"\"",
                                         "null",
                                         "12345678901234567890",
                                         "[" ID "]",
                                         "\"0123456789abcde\"",
                                         "\"" SIXTEEN SIXTEEN SIXTEEN SIXTEEN "x\"",
                                         "\"" SIXTEEN ".\"",
                                         "\"" SIXTEEN "\\u0000\"",
                                         "\"" SIXTEEN "\xc3\xa9\""};

    assert_int_not_equal(key_of("\"" SIXTEEN SIXTEEN SIXTEEN SIXTEEN "\"", EVENTS), 0);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_int_equal(key_of(others[i], EVENTS), 0);
}

/* Keys are stored, so this value must never change. */
TEST(every_spelling_has_the_same_key)
{
    const uint64_t key = 0x294f7186c148ad18;

    assert_int_equal(key_of(ID, EVENTS), key);
    assert_int_equal(key_of("\"\\u0030123456789abc_-Z\"",
                            "[ {\"details\": {\"source\": \"d\\u0065mo\", \"kind\": \"npe\"}, "
                            "\"event\": \"loaded\"}, {\"event\": \"bare\", \"details\": {}} ] "),
                     key);
}

TEST(other_events_or_another_id_have_another_key)
{
    const uint64_t keys[] = {
        key_of(ID, EVENTS),
        key_of("\"" SIXTEEN "0\"", EVENTS),
        key_of(ID, "[" BARE "," LOADED "]"),
        key_of(ID, "[" LOADED "," BARE "," BARE "]"),
        key_of(ID, "[" LOADED "]"),
        key_of(ID, "[{\"event\":\"loaded\",\"details\":{\"kind\":\"demo\",\"source\":\"npe\"}}]"),
        key_of(ID, "[{\"event\":\"loaded\",\"details\":{\"size\":1}}]"),
        key_of(ID, "[{\"event\":\"loaded\",\"details\":{\"size\":2}}]"),
    };

    for (size_t i = 0; i < COUNT_OF(keys); i++)
        for (size_t j = 0; j < i; j++)
            assert_int_not_equal(keys[i], keys[j]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_id_is_a_string_of_16_to_64_plain_characters),
        cmocka_unit_test(every_spelling_has_the_same_key),
        cmocka_unit_test(other_events_or_another_id_have_another_key),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
