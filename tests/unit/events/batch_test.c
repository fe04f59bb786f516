#include "events/batch.h"
#include "events/schema_file.h"
#include "unit/support.h"

#define GRAPH "{\"event\":\"view_opened\",\"details\":{\"view\":\"graph\"}}"
#define STAMP "ts=2026-12-25T09:30:00Z event="
#define GRAPH_LINE STAMP "view_opened schema_version=1 run_id=3fa9c21e view=graph\n"

static struct schema schema;
static struct batch_reader reader;
static struct refused_event refused[BATCH_MAX_EVENTS];
static bool skipping;

static int set_up(void **state)
{
    (void)state;
    support_load_schema(&schema);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    schema_free(&schema);
    return 0;
}

static enum batch_fault read_with(const struct schema *vocabulary, enum event_source source,
                                  struct text body)
{
    static char storage[BATCH_MAX_LINE_BYTES];
    static struct line_stamp stamp = {.run_id = "3fa9c21e"};

    line_stamp_set_time(&stamp, 1798191000);
    reader = (struct batch_reader){.schema = vocabulary,
                                   .source = source,
                                   .stamp = &stamp,
                                   .lines = BUFFER_OVER(storage),
                                   .skips_unknown = skipping,
                                   .refused = refused};
    return batch_read(&reader, body);
}

static enum batch_fault read_hosted(const char *body)
{
    return read_with(&schema, SOURCE_HOSTED_CLIENT, text_from(body));
}

TEST(fields_come_out_in_the_schemas_order)
{
    assert_int_equal(read_hosted("{\"events\":[{\"details\":{\"source\":\"demo\",\"kind\":\"npe\"},"
                                 "\"event\":\"report_loaded\"}," GRAPH "]}"),
                     BATCH_OK);
    assert_text_equal(
        buffer_text(&reader.lines),
        STAMP "report_loaded schema_version=1 run_id=3fa9c21e kind=npe source=demo\n" GRAPH_LINE);
}

TEST(the_last_of_two_equal_keys_wins)
{
    assert_int_equal(
        read_hosted("{\"events\":[" GRAPH ",7],\"events\":[{\"event\":1,\"event\":"
                    "\"view_opened\",\"details\":{\"view\":[],\"vi\\u0065w\":\"graph\"}}]}"),
        BATCH_OK);
    assert_text_equal(buffer_text(&reader.lines), GRAPH_LINE);
    assert_int_equal(read_hosted("{\"events\":[" GRAPH "],\"events\":null}"), BATCH_NOT_A_BATCH);
}

TEST(broken_json_outranks_a_bad_event_before_it)
{
    assert_int_equal(read_hosted("{\"events\":[7]}"), BATCH_NOT_AN_EVENT);
    assert_int_equal(read_hosted("{\"events\":[7],}"), BATCH_NOT_JSON);
    assert_int_equal(read_hosted("{\"events\":[" GRAPH "]} x"), BATCH_NOT_JSON);
}

TEST(a_nul_does_not_end_a_value)
{
    assert_int_equal(read_hosted("{\"events\":[{\"event\":\"view_opened\",\"details\":"
                                 "{\"view\":\"graph\\u0000\"}}]}"),
                     BATCH_OUTSIDE_SCHEMA);
    assert_int_equal(refused[0].fault, EVENT_UNKNOWN_VALUE);
}

TEST(a_local_only_value_depends_on_the_mode)
{
    struct text body = TEXT("{\"events\":[{\"event\":\"report_loaded\",\"details\":"
                            "{\"kind\":\"npe\",\"source\":\"local_tt_metal\"}}]}");

    assert_int_equal(read_with(&schema, SOURCE_LOCAL_CLIENT, body), BATCH_OK);
    assert_int_equal(read_with(&schema, SOURCE_HOSTED_CLIENT, body), BATCH_OUTSIDE_SCHEMA);
    assert_int_equal(refused[0].fault, EVENT_LOCAL_ONLY);
}

TEST(the_lines_of_any_batch_fit_their_bound)
{
    static char source[16 * 1024], body[BATCH_MAX_BYTES];
    struct buffer text = BUFFER_OVER(source), batch = BUFFER_OVER(body);
    struct schema widest;
    struct problem problem;

    buffer_printf(&text,
                  "{\"schema_version\":1,\"service\":\"s\",\"renamed\":{\"e\":\"e%063d\"},"
                  "\"events\":{\"e%063d\":{\"origin\":\"client\",\"fields\":{",
                  0, 0);
    for (int i = 0; i < SCHEMA_MAX_FIELDS; i++)
        buffer_printf(&text, "%s\"f%063d\":{\"values\":[\"%0128d\"],\"default\":\"%0128d\"}",
                      i > 0 ? "," : "", i, 0, 0);
    buffer_add(&text, TEXT("}}}}"));
    assert_true(schema_file_parse(&widest, buffer_text(&text), &problem));
    for (int i = 0; i < BATCH_MAX_EVENTS; i++)
        buffer_printf(&batch, "%s{\"event\":\"e\"}", i > 0 ? "," : "{\"events\":[");
    buffer_add(&batch, TEXT("]}"));
    assert_int_equal(read_with(&widest, SOURCE_HOSTED_CLIENT, buffer_text(&batch)), BATCH_OK);
    assert_true(reader.lines.length > (size_t)BATCH_MAX_EVENTS * 3000);
    schema_free(&widest);
}

TEST(an_event_has_no_third_key)
{
    assert_int_equal(read_hosted("{\"events\":[{\"event\":\"view_opened\",\"details\":"
                                 "{\"view\":\"graph\"},\"ts\":1}]}"),
                     BATCH_NOT_AN_EVENT);
}

TEST(a_hello_is_true_and_has_no_events)
{
    assert_int_equal(read_hosted("{\"hello\" : true , \"other\":1}"), BATCH_HELLO);
    assert_int_equal(read_hosted("{\"hello\":true,\"events\":[" GRAPH "]}"), BATCH_OK);
    assert_int_equal(read_hosted("{\"events\":[],\"hello\":true}"), BATCH_NOT_A_BATCH);
    assert_int_equal(read_hosted("{\"hello\":\"true\"}"), BATCH_NOT_A_BATCH);
    assert_int_equal(read_hosted("{\"hello\":true,\"hello\":1}"), BATCH_NOT_A_BATCH);
    assert_int_equal(read_hosted("{\"hello\":true"), BATCH_NOT_JSON);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_come_out_in_the_schemas_order),
        cmocka_unit_test(the_last_of_two_equal_keys_wins),
        cmocka_unit_test(broken_json_outranks_a_bad_event_before_it),
        cmocka_unit_test(a_nul_does_not_end_a_value),
        cmocka_unit_test(a_local_only_value_depends_on_the_mode),
        cmocka_unit_test(the_lines_of_any_batch_fit_their_bound),
        cmocka_unit_test(an_event_has_no_third_key),
        cmocka_unit_test(a_hello_is_true_and_has_no_events),
    };

    return cmocka_run_group_tests(tests, set_up, tear_down);
}
