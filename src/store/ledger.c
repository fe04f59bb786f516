#include "store/ledger.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

#include "events/entry.h"

#define MAGIC "usagelog-ledger "
#define CHECKSUM_FORMAT "crc32 %08lx\n"
#define DAMAGED "the ledger is damaged (%s); restore it from a backup"

enum { CHECKSUM_BYTES = sizeof "crc32 01234567\n" - 1 };

/* Every number has a line, in this order. */
static const struct number {
    const char *name;
    size_t offset;
} numbers[] = {
    {"batch", offsetof(struct ledger, batch)},
    {"logs", offsetof(struct ledger, logs)},
    {"malformed_lines", offsetof(struct ledger, malformed_lines)},
    {"unfinished_lines", offsetof(struct ledger, unfinished_lines)},
    {"sessions", offsetof(struct ledger, sessions.all)},
    {"sessions_followed", offsetof(struct ledger, sessions.followed)},
    {"sessions_unordered", offsetof(struct ledger, sessions.unordered)},
    {"sessions_active_1", offsetof(struct ledger, sessions.active_days[0])},
    {"sessions_active_2", offsetof(struct ledger, sessions.active_days[1])},
    {"sessions_active_3", offsetof(struct ledger, sessions.active_days[2])},
    {"sessions_active_4", offsetof(struct ledger, sessions.active_days[3])},
    {"sessions_active_5", offsetof(struct ledger, sessions.active_days[4])},
    {"sessions_active_more", offsetof(struct ledger, sessions.active_days[5])},
};

static uint64_t *number_in(const struct ledger *ledger, const struct number *number)
{
    return (uint64_t *)((char *)ledger + number->offset);
}

struct text ledger_place_name(const struct schema_field *views, size_t index)
{
    return index < views->value_count ? views->values[index].name : TEXT(LEDGER_OUTSIDE);
}

void ledger_write_step_key(struct buffer *key, struct text from, struct text to)
{
    buffer_add(key, from);
    buffer_add_byte(key, ' ');
    buffer_add(key, to);
}

bool ledger_merge(struct ledger *ledger, const struct ledger *more)
{
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (numbers[i].offset != offsetof(struct ledger, batch))
            count_up(number_in(ledger, &numbers[i]), *number_in(more, &numbers[i]));
    return counters_merge(&ledger->totals, &more->totals) &&
           counters_merge(&ledger->reach, &more->reach) &&
           counters_merge(&ledger->steps, &more->steps);
}

static unsigned long checksum(struct text text)
{
    return crc32_z(0, (const unsigned char *)text.data, text.length);
}

static void write_rows(FILE *stream, const char *kind, struct counters *table)
{
    counters_sort(table);
    for (size_t i = 0; i < table->length; i++)
        fprintf(stream, "%s %" PRIu64 " %" PRIu64 " %s\n", kind, table->entries[i].count,
                table->entries[i].carriers, table->entries[i].key.data);
}

struct text ledger_format(struct ledger *ledger)
{
    char *data = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&data, &length);

    if (!stream)
        return (struct text){0};
    fprintf(stream, MAGIC "%d\n", LEDGER_VERSION);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        fprintf(stream, "%s %" PRIu64 "\n", numbers[i].name, *number_in(ledger, &numbers[i]));
    write_rows(stream, "total", &ledger->totals);
    write_rows(stream, "reach", &ledger->reach);
    write_rows(stream, "step", &ledger->steps);
    bool complete = fflush(stream) == 0 && !ferror(stream) &&
                    fprintf(stream, CHECKSUM_FORMAT, checksum((struct text){data, length})) > 0;
    if (fclose(stream) == 0 && complete)
        return (struct text){data, length};
    free(data);
    return (struct text){0};
}

/* Takes the last line off `text`, if it is the checksum of the others. */
static bool take_checksum(struct text *text)
{
    char expected[CHECKSUM_BYTES + 1];

    if (text->length < CHECKSUM_BYTES)
        return false;
    text->length -= CHECKSUM_BYTES;
    snprintf(expected, sizeof expected, CHECKSUM_FORMAT, checksum(*text));
    return memcmp(text->data + text->length, expected, CHECKSUM_BYTES) == 0;
}

static bool is_place(struct text text)
{
    return schema_is_value(text) || text_equals(text, TEXT(LEDGER_OUTSIDE));
}

static bool is_step(struct text text)
{
    return is_place(text_take(&text, ' ')) && is_place(text);
}

static bool parse_row(struct counters *table, struct text line, bool (*is_key)(struct text))
{
    uint64_t count;
    uint64_t carriers;

    return text_to_number(text_take(&line, ' '), &count) &&
           text_to_number(text_take(&line, ' '), &carriers) && is_key(line) &&
           !counters_find(table, line) && counters_add(table, line, count, carriers);
}

static bool parse_any_row(struct ledger *ledger, struct text line)
{
    if (text_skip(&line, TEXT("total ")))
        return parse_row(&ledger->totals, line, entry_is_combination);
    if (text_skip(&line, TEXT("reach ")))
        return parse_row(&ledger->reach, line, schema_is_value);
    return text_skip(&line, TEXT("step ")) && parse_row(&ledger->steps, line, is_step);
}

static bool parse_body(struct ledger *ledger, struct text rest)
{
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct text line = text_take(&rest, '\n');
        if (!text_equals(text_take(&line, ' '), text_from(numbers[i].name)) ||
            !text_to_number(line, number_in(ledger, &numbers[i])))
            return false;
    }
    while (rest.length > 0)
        if (!parse_any_row(ledger, text_take(&rest, '\n')))
            return false;
    return true;
}

bool ledger_parse(struct ledger *ledger, struct text text, struct problem *problem)
{
    struct text rest = text;
    struct text first = text_take(&rest, '\n');
    uint64_t version;

    if (!text_skip(&first, TEXT(MAGIC)) || !text_to_number(first, &version) || version == 0)
        return FAIL(problem, DAMAGED, "it does not start with its format");
    if (version > LEDGER_VERSION)
        return FAIL(problem, "the ledger has format %" PRIu64 ", which needs a newer usagelog",
                    version);
    if (!take_checksum(&text))
        return FAIL(problem, DAMAGED, "its checksum is wrong or missing");
    text_take(&text, '\n');
    return parse_body(ledger, text) || FAIL(problem, DAMAGED, "a line makes no sense");
}

void ledger_free(struct ledger *ledger)
{
    counters_free(&ledger->totals);
    counters_free(&ledger->reach);
    counters_free(&ledger->steps);
    *ledger = (struct ledger){0};
}
