#include "events/buckets.h"
#include "events/entry.h"
#include "events/schema_file.h"
#include "unit/support.h"

static struct schema schema;

static int set_up(void **state)
{
    struct problem problem;

    (void)state;
    return !schema_file_parse(
        &schema,
        TEXT("{\"schema_version\":1,\"service\":\"s\",\"events\":{\"e\":{\"origin\":\"client\","
             "\"fields\":{\"n\":{\"buckets\":[20,100,1000],\"default\":\"unknown\"}}}}}"),
        &problem);
}

static int tear_down(void **state)
{
    (void)state;
    schema_free(&schema);
    return 0;
}

static enum event_fault set(struct event *event, const char *value)
{
    assert_int_equal(event_begin(event, &schema, TEXT("e"), SOURCE_HOSTED_CLIENT), EVENT_OK);
    return event_set(event, TEXT("n"), text_from(value));
}

/* Asserts that each of the space-separated `numbers` is stored as `bucket`. */
static void assert_bucket(const char *bucket, const char *numbers)
{
    for (struct text rest = text_from(numbers); rest.length > 0;) {
        char number[64];
        struct event event;
        assert_true(text_copy(text_take(&rest, ' '), number, sizeof number));
        if (set(&event, number) != EVENT_OK || !text_equals(event.values[0], text_from(bucket)))
            fail_msg("%s is not in %s", number, bucket);
    }
}

TEST(a_bound_belongs_to_the_bucket_above_it)
{
    assert_bucket("0-20", "0 -0 -0.0e5 0e999999999999999999999 .5 19 19.99999999999999999999 0-20");
    assert_bucket("0-20", "1e-999999999999999999999 1999e-2 0.19e2 0000000000000000000000019");
    assert_bucket("20-100", "20 20. 20.0 +20 2e1 2E+1 200e-1 0.0002e5 99.9 20-100");
    assert_bucket("100-1000", "100 1e2 999 100000000000000000000000000000e-27");
    assert_bucket("1000+", "1000 1e3 18446744073709551616 1e400 1e999999999999999999999 1000+");
    assert_bucket("unknown", "unknown");
}

TEST(anything_else_is_refused)
{
    static const char *const bad[] = {"-1",  "-1e-400", "-0.001", "",     ".",    "-",   "e5",
                                      "1e",  "1e+",     "1,5",    "1 ",   "0x10", "NaN", "Infinity",
                                      "5ms", "true",    "null",   "[20]", "+-1"};
    struct event event;

    for (size_t i = 0; i < COUNT_OF(bad); i++)
        if (set(&event, bad[i]) != EVENT_BAD_NUMBER)
            fail_msg("\"%s\" passed for a number", bad[i]);
    assert_int_equal(set(&event, "0-50"), EVENT_UNKNOWN_VALUE);
    assert_int_equal(set(&event, "50+"), EVENT_UNKNOWN_VALUE);
}

TEST(a_stored_line_has_a_bucket_or_the_default_but_no_number)
{
    struct event event;

    assert_true(entry_combination_to_event(TEXT("e n=1000+"), &schema, &event));
    assert_text_equal(event.values[0], "1000+");
    assert_true(entry_combination_to_event(TEXT("e"), &schema, &event));
    assert_text_equal(event.values[0], "unknown");
    assert_false(entry_combination_to_event(TEXT("e n=25"), &schema, &event));
}

TEST(buckets_sort_in_their_own_order)
{
    static const char *const names[] = {"0-20", "20-100", "100-1000", "1000+", "unknown"};
    const struct schema_field *field = &schema.events[0].fields[0];

    assert_int_equal(field->value_count, COUNT_OF(names));
    for (size_t i = 0; i < COUNT_OF(names); i++)
        for (size_t j = 0; j < COUNT_OF(names); j++)
            assert_int_equal(schema_compare_values(field, text_from(names[i]), text_from(names[j])),
                             (i > j) - (i < j));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bound_belongs_to_the_bucket_above_it),
        cmocka_unit_test(anything_else_is_refused),
        cmocka_unit_test(a_stored_line_has_a_bucket_or_the_default_but_no_number),
        cmocka_unit_test(buckets_sort_in_their_own_order),
    };

    return cmocka_run_group_tests(tests, set_up, tear_down);
}
