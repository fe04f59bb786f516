#include <stdio.h>

#include "report/marks.h"
#include "unit/support.h"

/* Each mark as "DATE=label\n", or else the problem. */
static const char *read_as(const char *content, enum mark_syntax syntax)
{
    static char storage[1024];
    struct buffer result = BUFFER_OVER(storage);
    struct problem problem;
    json_t *marks = marks_parse(text_from(content), syntax, &problem);

    if (!marks)
        buffer_add(&result, text_from(problem.text));
    for (size_t i = 0; i < json_array_size(marks); i++) {
        const json_t *mark = json_array_get(marks, i);

        buffer_printf(&result, "%s=%s\n", json_string_value(json_object_get(mark, "date")),
                      json_string_value(json_object_get(mark, "label")));
    }
    json_decref(marks);
    return support_string(buffer_text(&result));
}

static void assert_label(const char *line, enum mark_syntax syntax, const char *label)
{
    char expected[256];

    snprintf(expected, sizeof expected, "2026-03-02=%s\n", label);
    assert_string_equal(read_as(line, syntax), expected);
}

TEST(separators_quotes_and_times_are_no_part_of_a_label)
{
    static const char *const lines[] = {
        "2026-03-02 v1",
        "2026-03-02: v1",
        "2026-03-02 - v1",
        "2026-03-02 — v1",
        "2026-03-02\xc2\xa0v1",
        "2026-03-02,v1,,",
        "2026-03-02;v1",
        "2026-03-02\tv1",
        "| 2026-03-02 | v1 |",
        "\"2026-03-02\",\"v1\",\"\"",
        "'2026-03-02' 'v1'",
        "2026-03-02 “v1”",
        "[2026-03-02] v1",
        "v1 2026-03-02",
        "v1 (2026-03-02)",
        "[v1] - 2026-03-02",
        "\"v1\",\"2026-03-02 10:00\"",
        "v1-2026-03-02",
        "2026-03-02 10:00:00 +0100 v1",
        "2026-03-02T10:00:00-05:00 v1",
        "2026-03-02T10:00:00.123Z,v1",
        "2026-03-02 10:00:00+01\tv1",
        "2026-03-02,9:05 pm,v1",
        "2026-03-02 10:00 UTC - v1",
        "v1 2026-03-02 10:00:00 +0100",
    };

    for (size_t i = 0; i < COUNT_OF(lines); i++)
        assert_label(lines[i], MARK_PLAIN, "v1");
}

TEST(a_label_keeps_its_own_punctuation)
{
    static const char *const labels[] = {
        "Release (beta)",
        "-5% memory",
        "\"Big\" and \"small\"",
        "[beta]",
        "C++",
        "Breaking:",
        "1.4, hotfix",
        "#123 fixed",
        "10:00",
        "16:9 layout",
        "Zones",
        "to 2026-04-01",
        "/api moved",
        "a\tb",
        "---",
        "it's 'late'",
        "_private names",
        "Tuesday's",
        "1:100 scale",
    };
    char line[256];

    for (size_t i = 0; i < COUNT_OF(labels); i++) {
        snprintf(line, sizeof line, "2026-03-02 %s", labels[i]);
        assert_label(line, MARK_PLAIN, labels[i]);
    }
    assert_label("2026-03-02 10:00 Zones", MARK_PLAIN, "Zones");
    assert_label("2026-03-02,\"The \"\"big\"\" one, at last\"", MARK_PLAIN,
                 "The \"big\" one, at last");
    assert_label("0645c65 2026-03-02 Fix the graph", MARK_PLAIN, "0645c65 Fix the graph");
}

TEST(a_header_may_come_before_the_first_mark)
{
    assert_label("# Releases\n\ndate,label\n,\n2026-03-02,v1\n", MARK_PLAIN, "v1");
    assert_label("date,label\r2026-03-02,v1\r", MARK_PLAIN, "v1");
    assert_label("Releases of 2026,\n,\ndate,label\n2026-03-02,v1\n", MARK_PLAIN, "v1");
    assert_label("sep=;\ndate;label\n2026-03-02;v1\n", MARK_PLAIN, "v1");
    assert_contains(read_as("date,label\n02/03/2026,v1\n", MARK_PLAIN), "line 2: expected a date");
    assert_contains(read_as("2026-03-02 v1\ndate,label\n", MARK_PLAIN), "line 2: expected a date");
    assert_contains(read_as("2026-3-2 v1\n", MARK_PLAIN), "line 1: expected a date");
    assert_contains(read_as("2026-03-02,\n", MARK_PLAIN), "line 1: expected a date and a label");
    assert_string_equal(read_as("## 2026-03-02 v1\n", MARK_PLAIN), "");
}

TEST(a_changelog_has_its_marks_in_its_headings)
{
    static const char *const headings[] = {
        "## [1.2.0] - 2026-03-02",
        "# 1.2.0 (2026-03-02) #",
        "### **1.2.0** – _2026-03-02_",
        "## [1.2.0](https://example.org/2025-01-01...1.2.0) (2026-03-02)",
        "## [2026-03-02](https://example.org) 1.2.0",
        "1.2.0 / 2026-03-02\n==================",
        "2026-03-02: 1.2.0",
    };

    for (size_t i = 0; i < COUNT_OF(headings); i++)
        assert_label(headings[i], MARK_MARKDOWN, "1.2.0");
    assert_string_equal(read_as("# Changelog\nSince 2020-01-01.\n## [Unreleased]\n"
                                "## 2026-03-09\n- Fixed on 2026-03-05\n"
                                "```\n# 2026-03-04 code\n```\n## C# 2026-03-02\n",
                                MARK_MARKDOWN),
                        "2026-03-02=C#\n2026-03-09=2026-03-09\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(separators_quotes_and_times_are_no_part_of_a_label),
        cmocka_unit_test(a_label_keeps_its_own_punctuation),
        cmocka_unit_test(a_header_may_come_before_the_first_mark),
        cmocka_unit_test(a_changelog_has_its_marks_in_its_headings),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
