/* The streaming reader with its cache, the plain parser and compaction must all agree. */
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "events/entry.h"
#include "fuzz/fuzz.h"
#include "tally/digest.h"
#include "tally/summarise.h"
#include "unit/support.h"

static struct schema schema;
static struct digest *digest; /* kept between inputs, as it is between logs */

static void parse_each_line(struct text rest, struct ledger *sums)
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
        if (form == ENTRY_WELL_FORMED && entry_resolve(buffer_text(&key), &schema, &event))
            FUZZ_REQUIRE(counters_add(&sums->totals, buffer_text(&key), entry.count, 1));
        else
            sums->malformed_lines += form != ENTRY_BLANK;
    }
}

static void read_file(int fd, struct ledger *sums)
{
    size_t unknown_room = 0;

    FUZZ_REQUIRE(digest_read(digest, fd, lseek(fd, 0, SEEK_END)) == 0);
    FUZZ_REQUIRE(digest_add_to(digest, sums, &unknown_room));
}

static void require_same_totals(const struct ledger *a, const struct ledger *b)
{
    FUZZ_REQUIRE(a->malformed_lines == b->malformed_lines && a->totals.length == b->totals.length);
    for (size_t i = 0; i < a->totals.length; i++) {
        const struct counter *other = counters_find(&b->totals, a->totals.entries[i].key);
        FUZZ_REQUIRE(other && other->count == a->totals.entries[i].count);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct ledger parsed = {0};
    struct ledger streamed = {0};
    struct ledger compacted = {0};
    int log = memfd_create("log", 0);
    int draft = memfd_create("draft", 0);
    off_t covered;

    if (!digest) {
        support_load_schema(&schema);
        digest = digest_create(&schema);
    }
    FUZZ_REQUIRE(file_write_all(log, FUZZ_TEXT(data, size)) == 0);
    FUZZ_REQUIRE(summarise(&schema, log, (off_t)size, draft, &covered) == 0);
    parse_each_line(FUZZ_TEXT(data, size), &parsed);
    read_file(log, &streamed);
    read_file(draft, &compacted);

    require_same_totals(&parsed, &streamed);
    require_same_totals(&parsed, &compacted);
    FUZZ_REQUIRE(memcmp(streamed.sessions.active_days, compacted.sessions.active_days,
                        sizeof streamed.sessions.active_days) == 0);
    FUZZ_REQUIRE(streamed.unfinished_lines == (covered < (off_t)size));
    ledger_free(&parsed);
    ledger_free(&streamed);
    ledger_free(&compacted);
    close(log);
    close(draft);
    return 0;
}
