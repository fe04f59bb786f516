/* The streaming reader with its cache, the plain parser and compaction must all agree. */
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "events/entry.h"
#include "fuzz/fuzz.h"
#include "retention/summarise.h"
#include "tally/analyser.h"
#include "unit/support.h"

static struct schema schema;
static struct rules rules;
static struct sections no_ledger;
static struct analyser *analyser; /* kept between inputs, as it is between logs */

static void parse_each_line(struct text rest, struct figures *sums)
{
    while (rest.length > 0 && memchr(rest.data, '\n', rest.length)) {
        char storage[ENTRY_COMBINATION_MAX_BYTES];
        struct buffer key = BUFFER_OVER(storage);
        struct entry entry;
        struct event event;
        enum entry_form form = entry_parse(&entry, text_take(&rest, '\n'));
        if (form == ENTRY_WELL_FORMED) {
            entry_write_combination(&entry, &key);
            FUZZ_REQUIRE(!key.overflowed && entry_is_combination(buffer_text(&key)));
        }
        if (form == ENTRY_WELL_FORMED &&
            entry_combination_to_event(buffer_text(&key), &schema, &event))
            FUZZ_REQUIRE(counters_add(&sums->tables[TABLE_TOTALS], buffer_text(&key),
                                      (struct amount){.count = entry.count}));
        else
            sums->numbers[NUMBER_MALFORMED_LINES] += form != ENTRY_BLANK;
    }
}

/*
 * The analyser keeps some combinations that the schema lacks, while the plain parser calls them
 * malformed. This counts them as malformed too, so that the two can be compared.
 */
static void read_file(int fd, struct figures *sums)
{
    struct counters *totals = &sums->tables[TABLE_TOTALS];
    struct counters known = {0};

    FUZZ_REQUIRE(
        analyser_read(analyser, fd, lseek(fd, 0, SEEK_END), &(struct visitor_days){0}, 0) == 0);
    FUZZ_REQUIRE(figures_add(sums, analyser_figures(analyser)) == 0);
    for (size_t i = 0; i < totals->length; i++) {
        struct event event;
        if (entry_combination_to_event(totals->entries[i].key, &schema, &event))
            FUZZ_REQUIRE(counters_add(&known, totals->entries[i].key, totals->entries[i].amount));
        else
            sums->numbers[NUMBER_MALFORMED_LINES] += totals->entries[i].amount.lines;
    }
    counters_free(totals);
    *totals = known;
}

static void require_same_totals(const struct figures *a, const struct figures *b)
{
    const struct counters *totals = &a->tables[TABLE_TOTALS];

    FUZZ_REQUIRE(a->numbers[NUMBER_MALFORMED_LINES] == b->numbers[NUMBER_MALFORMED_LINES]);
    FUZZ_REQUIRE(totals->length == b->tables[TABLE_TOTALS].length);
    for (size_t i = 0; i < totals->length; i++) {
        const struct counter *other =
            counters_find(&b->tables[TABLE_TOTALS], totals->entries[i].key);
        FUZZ_REQUIRE(other && other->amount.count == totals->entries[i].amount.count);
    }
}

static void require_same_visitors(const struct figures *a, const struct figures *b)
{
    const struct timeline *days = &a->timelines[TIMELINE_VISITORS];

    for (size_t i = 0; i < FIGURES_DAY_CLASSES; i++)
        FUZZ_REQUIRE(a->numbers[NUMBER_ACTIVE_DAYS + i] == b->numbers[NUMBER_ACTIVE_DAYS + i]);
    FUZZ_REQUIRE(days->cell_count == b->timelines[TIMELINE_VISITORS].cell_count);
    for (int day = days->start; day < days->end; day++)
        for (uint32_t column = 0; column < VISITORS_COLUMN_COUNT; column++)
            FUZZ_REQUIRE(timeline_get(days, day, column) ==
                         timeline_get(&b->timelines[TIMELINE_VISITORS], day, column));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct figures parsed = {0};
    struct figures streamed = {0};
    struct figures compacted = {0};
    int log = memfd_create("log", 0);
    int draft = memfd_create("draft", 0);
    off_t covered;

    if (!analyser) {
        support_load_schema(&schema);
        FUZZ_REQUIRE(rules_make(&rules, &schema, NULL));
        analyser = analyser_create((struct analyser_options){&schema, FIGURES_ALL, true}, &rules,
                                   &no_ledger);
    }
    FUZZ_REQUIRE(file_write_all(log, FUZZ_TEXT(data, size)) == 0);
    FUZZ_REQUIRE(summarise(&schema, log, (off_t)size, draft, &covered) == 0);
    parse_each_line(FUZZ_TEXT(data, size), &parsed);
    read_file(log, &streamed);
    read_file(draft, &compacted);

    require_same_totals(&parsed, &streamed);
    require_same_totals(&parsed, &compacted);
    require_same_visitors(&streamed, &compacted);
    FUZZ_REQUIRE(streamed.numbers[NUMBER_UNFINISHED_LINES] == 0 || covered < (off_t)size);
    figures_free(&parsed);
    figures_free(&streamed);
    figures_free(&compacted);
    close(log);
    close(draft);
    return 0;
}
