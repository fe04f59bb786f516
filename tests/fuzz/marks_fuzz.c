/*
 * The input is a marks file, which is read as plain text and as Markdown. If it is refused, there
 * must be a message. Otherwise the marks must have labels, and be in order of date.
 */
#include "fuzz/fuzz.h"
#include "report/marks.h"

static void check(struct text source, enum mark_syntax syntax)
{
    struct problem problem = {0};
    json_t *marks = marks_parse(source, syntax, &problem);
    const char *previous = "";

    FUZZ_REQUIRE(marks || problem.text[0] != '\0');
    for (size_t i = 0; i < json_array_size(marks); i++) {
        const json_t *mark = json_array_get(marks, i);
        const char *date = json_string_value(json_object_get(mark, "date"));
        size_t length = json_string_length(json_object_get(mark, "label"));

        FUZZ_REQUIRE(strcmp(previous, date) <= 0 && length > 0 && length <= MARK_MAX_LABEL_BYTES);
        previous = date;
    }
    json_decref(marks);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    check(FUZZ_TEXT(data, size), MARK_PLAIN);
    check(FUZZ_TEXT(data, size), MARK_MARKDOWN);
    return 0;
}
