#include "export/collection.h"
#include "unit/support.h"

#define ON "{\"enabled\": true, \"remote_write_endpoint\": \"https://metrics.example\""
#define WITH_TOKEN(json) ON ", \"remote_write_auth_token\": " json "}"
#define WITH_ID(json) ON ", \"machine_id\": " json "}"

static struct collection parse(struct text source)
{
    struct collection collection;
    struct problem problem;

    if (!collection_parse(&collection, source, &problem))
        fail_msg("%s", problem.text);
    return collection;
}

static void assert_refused(struct text source, const char *cause)
{
    struct collection collection;
    struct problem problem;

    assert_false(collection_parse(&collection, source, &problem));
    assert_contains(problem.text, cause);
    assert_null(strstr(problem.text, "hush"));
    assert_false(collection.enabled || collection.endpoint.url[0] || collection.token[0]);
}

TEST(a_whole_file_is_read)
{
    struct collection collection =
        parse(TEXT("\xef\xbb\xbf " ON ",\r\n\"remote_write_auth_token\": \"hush=\", \"other\": [],"
                   "\"machine_id\": \"0123456789ABCDEF0123456789abcdef\"}\r\n"));

    assert_true(collection.enabled);
    assert_string_equal(collection.endpoint.url, "https://metrics.example");
    assert_string_equal(collection.token, "hush=");
    assert_string_equal(collection.machine_id, "0123456789abcdef0123456789abcdef");
}

TEST(a_file_that_is_off_gives_no_endpoint)
{
    struct collection collection =
        parse(TEXT("{\"enabled\": false, \"remote_write_endpoint\": \"https://metrics.example\"}"));

    assert_false(collection.enabled);
    assert_string_equal(collection.endpoint.url, "");
}

TEST(a_malformed_file_gets_a_line_number_and_is_not_quoted)
{
    assert_refused(TEXT(""), "malformed");
    assert_refused(TEXT("true"), "JSON object");
    assert_refused(TEXT(ON ",\n\"remote_write_auth_token\": hush}"), "line 2");
    assert_refused(TEXT(ON "} hush"), "valid JSON");
    assert_refused(TEXT(ON ", \"enabled\": false}"), "each key once");
    assert_refused(TEXT("\xff\xfe{\0}\0"), "UTF-8");
}

TEST(enabled_must_be_a_boolean)
{
    assert_refused(TEXT("{}"), "JSON boolean");
    assert_refused(TEXT("{\"enabled\": 1}"), "JSON boolean");
    assert_refused(TEXT("{\"enabled\": \"true\"}"), "JSON boolean");
    assert_refused(TEXT("{\"enabled\": null}"), "JSON boolean");
}

TEST(an_endpoint_is_needed)
{
    assert_refused(TEXT("{\"enabled\": true}"), "enabled is set, but there is no remote_write_end");
    assert_refused(TEXT("{\"enabled\": true, \"remote_write_auth_token\": \"hush\"}"),
                   "remote_write_auth_token is set, but");
    assert_refused(TEXT("{\"enabled\": true, \"remote_write_endpoint\": 4318}"), "a string");
}

TEST(a_token_is_one_word_under_its_new_key)
{
    assert_refused(TEXT(ON ", \"remote_write_bearer_token\": null}"), "remote_write_auth_token");
    assert_refused(TEXT(WITH_TOKEN("\"Bearer hush\"")), "whitespace");
    assert_refused(TEXT(WITH_TOKEN("\"hush\\u00a0\"")), "whitespace");
    assert_refused(TEXT(WITH_TOKEN("\"hush\\r\\n\"")), "control");
    assert_refused(TEXT(WITH_TOKEN("\"hush\\u0000\"")), "control");
    assert_refused(TEXT(WITH_TOKEN("\"hush\\u007f\"")), "control");
    assert_refused(TEXT(WITH_TOKEN("[\"hush\"]")), "a string");
}

TEST(an_id_is_32_hex_characters)
{
    assert_refused(TEXT(WITH_ID("\"0123456789abcdef0123456789abcd\"")), "32 hex");
    assert_refused(TEXT(WITH_ID("\"0123456789abcdef0123456789ab.com\"")), "32 hex");
    assert_refused(TEXT(WITH_ID("null")), "32 hex");
}

TEST(an_added_id_is_read_back)
{
    struct text source = TEXT(ON ", \"other\": {\"a\": 0.10}\n}\n\n");
    struct collection collection = parse(source);
    char storage[256];
    struct buffer rewritten = BUFFER_OVER(storage);

    collection_add_id(&collection, source, &rewritten);
    struct collection again = parse(buffer_text(&rewritten));
    assert_int_equal(strlen(again.machine_id), COLLECTION_ID_LENGTH);
    assert_string_equal(again.machine_id, collection.machine_id);
    assert_contains(support_string(buffer_text(&rewritten)), ON ", \"other\": {\"a\": 0.10},\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_whole_file_is_read),
        cmocka_unit_test(a_file_that_is_off_gives_no_endpoint),
        cmocka_unit_test(a_malformed_file_gets_a_line_number_and_is_not_quoted),
        cmocka_unit_test(enabled_must_be_a_boolean),
        cmocka_unit_test(an_endpoint_is_needed),
        cmocka_unit_test(a_token_is_one_word_under_its_new_key),
        cmocka_unit_test(an_id_is_32_hex_characters),
        cmocka_unit_test(an_added_id_is_read_back),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
