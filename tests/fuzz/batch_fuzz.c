/*
 * The input is a request's body. Our JSON scanner must agree with jansson, and every spelling of
 * the same JSON must give the same lines. Each line must have all its fields, and a number must
 * appear only as its bucket.
 */
#include "events/batch.h"
#include "events/entry.h"
#include "events/schema_file.h"
#include "fuzz/fuzz.h"
#include "unit/support.h"

struct result {
    enum batch_fault fault;
    struct text lines;
    size_t refused_count;
    struct refused_event refused[BATCH_MAX_EVENTS];
    char storage[BATCH_MAX_LINE_BYTES];
};

static struct schema schema;

/* The shipped schema has no default and no number, so it gains an event with both. */
static void load_schema(void)
{
    static const char timed[] =
        "{\"origin\": \"client\", \"fields\": {"
        "\"time\": {\"buckets\": [1, 100, 1000000], \"default\": \"unknown\"},"
        "\"size\": {\"values\": [\"1\", \"large\"], \"default\": \"large\"}}}";
    struct schema shipped;
    struct problem problem;

    support_load_schema(&shipped);
    json_object_set_new(json_object_get(shipped.document, "events"), "timed",
                        json_loads(timed, 0, NULL));
    char *source = json_dumps(shipped.document, 0);
    FUZZ_REQUIRE(schema_file_parse(&schema, text_from(source), &problem));
    free(source);
    schema_free(&shipped);
}

static void read_body(struct result *result, struct text body, bool skips)
{
    static struct line_stamp stamp = {.time = "2026-12-25T09:30:00Z", .run_id = "3fa9c21e"};
    struct batch_reader reader = {.schema = &schema,
                                  .source = SOURCE_HOSTED_CLIENT,
                                  .stamp = &stamp,
                                  .lines = BUFFER_OVER(result->storage),
                                  .skips_unknown = skips,
                                  .refused = result->refused};

    if (!schema.document)
        load_schema();
    result->fault = batch_read(&reader, body);
    result->refused_count = reader.refused_count;
    result->lines = result->fault ? TEXT("") : buffer_text(&reader.lines);
}

/* Whether the body may hold JSON that jansson refuses, but that Python and our scanner accept. */
static bool is_beyond_jansson(struct text body)
{
    static const char *const marks[] = {"NaN", "Infinity", "\\u"};
    json_error_t error;

    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (memmem(body.data, body.length, marks[i], strlen(marks[i])))
            return true;
    json_decref(json_loadb(body.data, body.length, JSON_DECODE_ANY, &error));
    return json_error_code(&error) == json_error_numeric_overflow ||
           json_error_code(&error) == json_error_stack_overflow;
}

/* jansson rounds a number of more than 15 digits, and may round a tiny one to 0. */
static bool may_be_rounded(struct text body)
{
    size_t run = 0;

    for (size_t i = 0; i < body.length; i++) {
        run = strchr("0123456789.", body.data[i]) ? run + 1 : 0;
        bool is_exponent = i > run && strchr("eE", body.data[i - run - 1]);
        if (run > 15 || (run > 2 && is_exponent && body.data[i - run] == '-'))
            return true;
    }
    return false;
}

static void check_stored(struct text lines)
{
    struct entry entry;
    struct event event;

    while (lines.length > 0) {
        FUZZ_REQUIRE(entry_parse(&entry, text_take(&lines, '\n')) == ENTRY_WELL_FORMED);
        FUZZ_REQUIRE(entry_to_event(&entry, &schema, &event));
        FUZZ_REQUIRE(entry.field_count == event.type->field_count);
    }
}

static const char *bucket_of(double number)
{
    if (number < 100)
        return number < 1 ? " time=0-1 " : " time=1-100 ";
    return number < 1000000 ? " time=100-1000000 " : " time=1000000+ ";
}

static void check_buckets(struct text lines, const json_t *events)
{
    for (size_t i = 0; lines.length > 0; i++) {
        struct text line = text_take(&lines, '\n');
        json_t *time =
            json_object_get(json_object_get(json_array_get(events, i), "details"), "time");
        const char *bucket = bucket_of(json_number_value(time));
        if (json_is_number(time))
            FUZZ_REQUIRE(json_number_value(time) >= 0 &&
                         memmem(line.data, line.length, bucket, strlen(bucket)));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct result given, respelled, skipping;
    struct text body = text_without_bom(FUZZ_TEXT(data, size));
    json_t *parsed = fuzz_parse_json(body, JSON_DECODE_ANY | JSON_ALLOW_NUL);

    read_body(&given, FUZZ_TEXT(data, size), false);
    read_body(&skipping, FUZZ_TEXT(data, size), true);
    if (given.fault == BATCH_OUTSIDE_SCHEMA && skipping.fault == BATCH_OK)
        FUZZ_REQUIRE(skipping.refused_count > 0 && skipping.lines.length > 0);
    else
        FUZZ_REQUIRE(given.fault == skipping.fault && text_equals(given.lines, skipping.lines));
    check_stored(skipping.lines);
    if (!parsed) {
        FUZZ_REQUIRE(given.fault == BATCH_NOT_JSON || is_beyond_jansson(body));
        return 0;
    }
    char *other =
        json_dumps(parsed, JSON_ENCODE_ANY | JSON_SORT_KEYS | JSON_ENSURE_ASCII | JSON_INDENT(1));
    read_body(&respelled, text_from(other), false);
    FUZZ_REQUIRE(given.fault != BATCH_NOT_JSON);
    if (!may_be_rounded(body)) {
        FUZZ_REQUIRE(given.fault == respelled.fault && text_equals(given.lines, respelled.lines));
        check_buckets(given.lines, json_object_get(parsed, "events"));
    }
    free(other);
    json_decref(parsed);
    return 0;
}
