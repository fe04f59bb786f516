#include "events/entry.h"

#include <stdio.h>

#include "events/line_cache.h"
#include "events/schema_file.h"
#include "unit/support.h"

#define HEAD "ts=2026-12-25T09:30:00Z event=report_loaded schema_version=1 "
#define USUAL HEAD "run_id=3fa9c21e kind=npe source=demo"

/* Returns the line's combination (its event and values), or else "blank" or "malformed". */
static const char *meaning(const char *line)
{
    char storage[ENTRY_COMBINATION_MAX_BYTES];
    struct buffer combination = BUFFER_OVER(storage);
    struct entry entry;
    enum entry_form form = entry_parse(&entry, text_from(line));

    if (form != ENTRY_WELL_FORMED)
        return form == ENTRY_BLANK ? "blank" : "malformed";
    entry_write_combination(&entry, &combination);
    return support_string(buffer_text(&combination));
}

TEST(any_order_and_spacing_give_one_combination)
{
    const char *lines[] = {
        USUAL,
        "\xef\xbb\xbf" USUAL "\r",
        "  " HEAD "  source=demo\tkind=npe ",
        "count=3 event=report_loaded kind=npe schema_version=1 source=demo ts=yesterday",
    };

    for (size_t i = 0; i < COUNT_OF(lines); i++)
        assert_string_equal(meaning(lines[i]), "report_loaded kind=npe source=demo");
    assert_string_equal(meaning(" \t\r"), "blank");
}

TEST(each_kind_of_malformed_line)
{
    const char *lines[] = {
        USUAL " word",
        USUAL " =x",
        USUAL " a=",
        USUAL " a=b=c",
        USUAL " a=\"b\"",
        USUAL " A=b",
        USUAL " kind=npe",
        USUAL " ts=1",
        USUAL " run_id=1",
        USUAL " event=report_loaded",
        USUAL " machine_id=1",
        USUAL " count=0",
        USUAL " count=-1",
        USUAL " count=+1",
        USUAL " count=1.0",
        USUAL " count=",
        USUAL " count=1 count=1",
        USUAL " a=1 b=1 c=1 d=1 e=1 f=1 g=1 h=1 i=1 j=1 k=1 l=1 m=1 n=1 o=1",
        "event=a schema_version=1",
        "ts= event=a schema_version=1",
        "ts=1 schema_version=1",
        "ts=1 event=a",
        "ts=1 event=a schema_version=2",
        "ts=1 event=A schema_version=1",
    };

    for (size_t i = 0; i < COUNT_OF(lines); i++)
        if (strcmp(meaning(lines[i]), "malformed") != 0)
            fail_msg("accepted: %s", lines[i]);
}

TEST(a_line_may_have_4096_bytes_before_its_end)
{
    char line[LINE_MAX_BYTES + 2];

    snprintf(line, sizeof line, "%*s\r", LINE_MAX_BYTES, USUAL);
    assert_string_equal(meaning(line), "report_loaded kind=npe source=demo");
    snprintf(line, sizeof line, "%*s", LINE_MAX_BYTES + 1, USUAL);
    assert_string_equal(meaning(line), "malformed");
}

TEST(the_schema_decides_what_a_combination_is)
{
    const char *unknown[] = {
        "waved",
        "view_opened",
        "view_opened view=hologram",
        "view_opened extra=1 view=graph",
        ("app_start deployment_mode=container launch_mode=wheel os=linux python_version=3 "
         "version=1.2"),
    };
    struct schema schema;
    struct event event;

    support_load_schema(&schema);
    for (size_t i = 0; i < COUNT_OF(unknown); i++)
        assert_false(entry_combination_to_event(text_from(unknown[i]), &schema, &event));
    assert_true(entry_combination_to_event(TEXT("mcp_tool_called outcome=ok tool=errors"), &schema,
                                           &event));
    assert_text_equal(event.values[0], "errors");
    schema_free(&schema);
}

/* Copies the one stored line to every slot, so that a search finds it whatever the hash. */
static void copy_to_every_slot(struct line_cache *cache)
{
    size_t used = 0;

    while (cache->slots[used].event_length == 0)
        used++;
    for (size_t i = 0; i < COUNT_OF(cache->slots); i++)
        cache->slots[i] = cache->slots[used];
}

TEST(a_changed_line_hits_the_cache_only_if_it_means_the_same)
{
    static struct line_cache cache;
    struct usual_line usual;
    uint32_t found = 0;
    size_t hits = 0;

    assert_int_equal(line_cache_find(&cache, TEXT(USUAL), &usual, &found), LINE_CACHE_MISS);
    line_cache_store(&cache, &usual, 7);
    copy_to_every_slot(&cache);
    for (size_t at = 0; at < strlen(USUAL); at++) {
        for (int byte = 1; byte < 256; byte++) {
            char line[] = USUAL;
            line[at] = (char)byte;
            if (line_cache_find(&cache, text_from(line), &usual, &found) != LINE_CACHE_HIT)
                continue;
            hits += strcmp(line, USUAL) != 0;
            assert_int_equal(found, 7);
            assert_string_equal(meaning(line), "report_loaded kind=npe source=demo");
        }
    }
    /* The only changes that hit are to the 14 digits of the time and the 8 of the run_id. */
    assert_int_equal(hits, 14 * 9 + 8 * 15);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_order_and_spacing_give_one_combination),
        cmocka_unit_test(each_kind_of_malformed_line),
        cmocka_unit_test(a_line_may_have_4096_bytes_before_its_end),
        cmocka_unit_test(the_schema_decides_what_a_combination_is),
        cmocka_unit_test(a_changed_line_hits_the_cache_only_if_it_means_the_same),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
