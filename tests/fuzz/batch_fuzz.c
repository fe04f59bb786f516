/* A request's body. Our scanner must agree with jansson, and every spelling give the same lines. */
#include "events/batch.h"
#include "events/schema_file.h"
#include "fuzz/fuzz.h"
#include "unit/support.h"

struct result {
    enum batch_fault fault;
    struct text lines;
    size_t misfit_count;
    struct batch_misfit misfits[BATCH_MAX_EVENTS];
    char storage[BATCH_MAX_LINE_BYTES];
};

static void read_body(struct result *result, struct text body, bool skips)
{
    static struct schema schema;
    static struct line_stamp stamp = {.time = "2026-12-25T09:30:00Z", .run_id = "3fa9c21e"};
    struct batch_reader reader = {.schema = &schema,
                                  .source = SOURCE_HOSTED_CLIENT,
                                  .stamp = &stamp,
                                  .lines = BUFFER_OVER(result->storage),
                                  .skips_unknown = skips,
                                  .misfits = result->misfits};

    if (!schema.document)
        support_load_schema(&schema);
    result->fault = batch_read(&reader, body);
    result->misfit_count = reader.misfit_count;
    result->lines = result->fault ? TEXT("") : buffer_text(&reader.lines);
}

/* jansson's own limits, past which Python and we go on. */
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

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct result given, respelled, skipping;
    struct text body = text_without_bom(FUZZ_TEXT(data, size));
    json_t *parsed = fuzz_parse_json(body, JSON_DECODE_ANY | JSON_ALLOW_NUL);

    read_body(&given, FUZZ_TEXT(data, size), false);
    read_body(&skipping, FUZZ_TEXT(data, size), true);
    if (given.fault == BATCH_OUTSIDE_SCHEMA && skipping.fault == BATCH_OK)
        FUZZ_REQUIRE(skipping.misfit_count > 0 && skipping.lines.length > 0);
    else
        FUZZ_REQUIRE(given.fault == skipping.fault && text_equals(given.lines, skipping.lines));
    if (!parsed) {
        FUZZ_REQUIRE(given.fault == BATCH_NOT_JSON || is_beyond_jansson(body));
        return 0;
    }
    char *other =
        json_dumps(parsed, JSON_ENCODE_ANY | JSON_SORT_KEYS | JSON_ENSURE_ASCII | JSON_INDENT(1));
    read_body(&respelled, text_from(other), false);
    FUZZ_REQUIRE(given.fault != BATCH_NOT_JSON && given.fault == respelled.fault);
    FUZZ_REQUIRE(text_equals(given.lines, respelled.lines));
    free(other);
    json_decref(parsed);
    return 0;
}
