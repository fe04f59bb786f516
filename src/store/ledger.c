#include "store/ledger.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

#include "events/entry.h"
#include "events/funnel.h"

#define CHECKSUM_FORMAT "crc32 %08lx\n"

enum { CHECKSUM_BYTES = sizeof "crc32 01234567\n" - 1 };

static const struct kind_form {
    const char *magic, *name, *remedy;
    const char *own_number; /* the one line that the other kind lacks */
} kinds[] = {
    [LEDGER_OF_ROOT] = {"usagelog-ledger", "ledger", "restore it from a backup", "batch"},
    [LEDGER_SNAPSHOT] = {"usagelog-snapshot", "snapshot", "make or copy it again", "live_logs"},
};

/* Every number has a line, in this order. Format 1 ends before NUMBER_FOLLOWED_ENGAGEMENT. */
static const char *const number_names[NUMBER_COUNT] = {
    "logs",
    "malformed_lines",
    "unfinished_lines",
    "sessions",
    "sessions_followed",
    "sessions_unordered",
    "sessions_active_1",
    "sessions_active_2",
    "sessions_active_3",
    "sessions_active_4",
    "sessions_active_5",
    "sessions_active_more",
    "sessions_followed_engagement",
    "sessions_compacted",
    "visitors",
    "visitors_returned",
    "visitors_unlinked",
};

static bool is_place(struct text text)
{
    return schema_is_value(text) || text_equals(text, TEXT(FIGURES_OUTSIDE));
}

static bool is_step(struct text text)
{
    return is_place(text_take(&text, ' ')) && is_place(text);
}

/* An entry's line is NAME, its count, its lines or sessions, and its key. */
static const struct table_form {
    const char *name;
    unsigned part;
    bool (*is_key)(struct text key);
} tables[TABLE_COUNT] = {
    [TABLE_TOTALS] = {"total", 0, entry_is_combination},
    [TABLE_REACH] = {"reach", FIGURES_PATHS, schema_is_value},
    [TABLE_STEPS] = {"step", FIGURES_PATHS, is_step},
    [TABLE_ENGAGEMENT] = {"engagement", FIGURES_PATHS, schema_is_value},
    [TABLE_FUNNELS] = {"funnel", FIGURES_DATES, funnel_is_step_key},
};

/* A day's line is NAME, the date, and its counts, where -N stands for N zeros. */
static const struct timeline_form {
    const char *name;
    size_t fixed_columns;
} timelines[TIMELINE_COUNT] = {
    [TIMELINE_VISITORS] = {"day_visitors", VISITORS_COLUMN_COUNT},
    [TIMELINE_TOTALS] = {"day_totals", 0},
    [TIMELINE_FUNNELS] = {"day_funnels", 0},
    [TIMELINE_RETURNED] = {"cohort_active", FIGURES_COHORT_WEEKS},
    [TIMELINE_RETURNED_ENGAGED] = {"cohort_engaged", FIGURES_COHORT_WEEKS},
};

static uint64_t *second_number(struct amount *amount, enum figures_table table)
{
    return table == TABLE_TOTALS ? &amount->lines : &amount->sessions;
}

static unsigned long checksum(struct text text)
{
    return crc32_z(0, (const unsigned char *)text.data, text.length);
}

/* Writing */

static int compare_keys(const void *a, const void *b, void *entries)
{
    return strcmp(((const struct counter *)entries)[*(const uint32_t *)a].key.data,
                  ((const struct counter *)entries)[*(const uint32_t *)b].key.data);
}

/*
 * In the order of the keys, which says nothing of the order in which things happened. Returns the
 * line of each entry, for the caller to free, or NULL if memory has run out.
 */
static uint32_t *write_table(FILE *stream, const struct counters *table, enum figures_table which)
{
    uint32_t *order = calloc(table->length + 1, sizeof *order);
    uint32_t *lines = order ? calloc(table->length + 1, sizeof *lines) : NULL;

    if (lines) {
        for (uint32_t i = 0; i < table->length; i++)
            order[i] = i;
        qsort_r(order, table->length, sizeof *order, compare_keys, table->entries);
    }
    for (uint32_t i = 0; lines && i < table->length; i++) {
        struct counter entry = table->entries[order[i]];
        fprintf(stream, "%s %" PRIu64 " %" PRIu64 " %s\n", tables[which].name, entry.amount.count,
                *second_number(&entry.amount, which), entry.key.data);
        lines[order[i]] = i;
    }
    free(order);
    return lines;
}

static void write_day(FILE *stream, const char *name, int day, const struct row *row)
{
    uint32_t next = 0;

    fprintf(stream, "%s %s", name, date_format(day).text);
    for (size_t i = 0; i < row->length; i++) {
        char storage[2 * sizeof " 18446744073709551615"];
        struct buffer words = BUFFER_OVER(storage);
        uint32_t zeros = row->cells[i].column - next;
        if (zeros > 0) {
            buffer_add(&words, zeros > 1 ? TEXT(" -") : TEXT(" "));
            buffer_add_number(&words, zeros > 1 ? zeros : 0);
        }
        buffer_add_byte(&words, ' ');
        buffer_add_number(&words, row->cells[i].count);
        fwrite(words.data, 1, words.length, stream);
        next = row->cells[i].column + 1;
    }
    fputc('\n', stream);
}

static bool write_timeline(FILE *stream, const char *name, const struct timeline *timeline,
                           const uint32_t *map)
{
    for (int day = timeline->start; day < timeline->end; day++) {
        struct row row = {0};
        if (!row_add_row(&row, timeline_row(timeline, day), map))
            return false;
        if (row.length > 0)
            write_day(stream, name, day, &row);
        row_free(&row);
    }
    return true;
}

static bool write_body(FILE *stream, const struct ledger *ledger)
{
    const struct figures *figures = &ledger->figures;
    const struct kind_form *kind = &kinds[ledger->kind];
    uint32_t *maps[TABLE_COUNT + 1] = {0};
    bool complete = true;

    fprintf(stream, "%s %d\n%s %" PRIu64 "\nsite %" PRIu64 "\n", kind->magic, LEDGER_VERSION,
            kind->own_number, ledger->kind == LEDGER_OF_ROOT ? ledger->batch : ledger->live_logs,
            ledger->site);
    for (size_t i = 0; i < NUMBER_COUNT; i++)
        fprintf(stream, "%s %" PRIu64 "\n", number_names[i], figures->numbers[i]);
    for (enum figures_table i = 0; complete && i < TABLE_COUNT; i++) {
        maps[i] = write_table(stream, &figures->tables[i], i);
        complete = maps[i] != NULL;
    }
    for (enum figures_timeline i = 0; complete && i < TIMELINE_COUNT; i++)
        complete = write_timeline(stream, timelines[i].name, &figures->timelines[i],
                                  maps[figures_columns_of(i)]);
    for (size_t i = 0; i < TABLE_COUNT; i++)
        free(maps[i]);
    return complete;
}

struct text ledger_format(const struct ledger *ledger)
{
    char *data = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&data, &length);

    if (!stream)
        return (struct text){0};
    bool complete = write_body(stream, ledger) && fflush(stream) == 0 && !ferror(stream) &&
                    fprintf(stream, CHECKSUM_FORMAT, checksum((struct text){data, length})) > 0;
    if (fclose(stream) == 0 && complete)
        return (struct text){data, length};
    free(data);
    return (struct text){0};
}

/* Reading */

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

static bool take_number(struct text *rest, const char *name, uint64_t *number)
{
    struct text line = text_take(rest, '\n');

    return text_equals(text_take(&line, ' '), text_from(name)) && text_to_number(line, number);
}

static bool parse_entry(struct counters *table, enum figures_table which, struct text line)
{
    struct amount amount = {0};

    return text_to_number(text_take(&line, ' '), &amount.count) &&
           text_to_number(text_take(&line, ' '), second_number(&amount, which)) &&
           tables[which].is_key(line) && !counters_find(table, line) &&
           counters_add(table, line, amount);
}

static bool parse_cells(struct text rest, size_t columns, struct cell *cells, size_t *count)
{
    for (size_t column = 0; rest.length > 0;) {
        struct text word = text_take(&rest, ' ');
        bool is_gap = text_skip(&word, TEXT("-"));
        uint64_t number;
        if (!text_to_number(word, &number) || (is_gap ? number : 1) > columns - column)
            return false;
        if (!is_gap)
            cells[(*count)++] = (struct cell){(uint32_t)column, number};
        column += is_gap ? number : 1;
    }
    return true;
}

static bool parse_day(struct figures *figures, enum figures_timeline which, struct text line)
{
    enum figures_table table = figures_columns_of(which);
    size_t columns =
        table == TABLE_COUNT ? timelines[which].fixed_columns : figures->tables[table].length;
    struct timeline *timeline = &figures->timelines[which];
    int day = date_parse(text_take(&line, ' '));
    struct cell *cells = reallocarray(NULL, line.length / 2 + 1, sizeof *cells);
    size_t count = 0;
    bool parsed = cells && day != DATE_NONE && timeline_row(timeline, day)->length == 0 &&
                  parse_cells(line, columns, cells, &count) &&
                  timeline->cell_count + count <= FIGURES_MAX_DATED &&
                  timeline_add(timeline, day, cells, count);

    free(cells);
    return parsed;
}

static bool leaves_out(struct ledger *ledger, unsigned parts, unsigned part)
{
    bool left_out = (parts & part) != part;

    ledger->left_out_parts |= left_out;
    return left_out;
}

static bool parse_line(struct ledger *ledger, struct text line, unsigned parts)
{
    struct text name = text_take(&line, ' ');

    for (enum figures_table i = 0; i < TABLE_COUNT; i++)
        if (text_equals(name, text_from(tables[i].name)))
            return leaves_out(ledger, parts, tables[i].part) ||
                   parse_entry(&ledger->figures.tables[i], i, line);
    for (enum figures_timeline i = 0; i < TIMELINE_COUNT; i++)
        if (text_equals(name, text_from(timelines[i].name)))
            return leaves_out(ledger, parts, FIGURES_DATES) || parse_day(&ledger->figures, i, line);
    return false;
}

/* Format 1 knew only sessions, so each of them is a visitor. */
static void migrate_from_1(struct ledger *ledger)
{
    uint64_t *numbers = ledger->figures.numbers;

    numbers[NUMBER_VISITORS] = numbers[NUMBER_UNLINKED_VISITORS] = numbers[NUMBER_SESSIONS];
    for (size_t days = 2; days <= FIGURES_DAY_CLASSES; days++)
        count_up(&numbers[NUMBER_RETURNED_VISITORS], numbers[NUMBER_ACTIVE_DAYS + days - 1]);
    ledger->is_outdated = true;
}

static bool parse_body(struct ledger *ledger, struct text rest, uint64_t version, unsigned parts)
{
    size_t number_count = version == 1 ? NUMBER_FOLLOWED_ENGAGEMENT : NUMBER_COUNT;

    if (!take_number(&rest, kinds[ledger->kind].own_number,
                     ledger->kind == LEDGER_OF_ROOT ? &ledger->batch : &ledger->live_logs) ||
        (version > 1 && !take_number(&rest, "site", &ledger->site)))
        return false;
    for (size_t i = 0; i < number_count; i++)
        if (!take_number(&rest, number_names[i], &ledger->figures.numbers[i]))
            return false;
    if (version == 1)
        migrate_from_1(ledger);
    while (rest.length > 0)
        if (!parse_line(ledger, text_take(&rest, '\n'), parts))
            return false;
    return true;
}

static bool refuse(const struct kind_form *kind, const char *cause, struct problem *problem)
{
    return FAIL_AS(problem, EX_DATAERR, "the %s is damaged (%s); %s", kind->name, cause,
                   kind->remedy);
}

bool ledger_parse(struct ledger *ledger, struct text text, unsigned parts, struct problem *problem)
{
    const struct kind_form *kind = &kinds[ledger->kind];
    const struct kind_form *other = &kinds[!ledger->kind];
    struct text rest = text;
    struct text first = text_take(&rest, '\n');
    struct text magic = text_take(&first, ' ');
    uint64_t version;

    if (text_equals(magic, text_from(other->magic)))
        return FAIL_AS(problem, EX_DATAERR,
                       "expected a %s, but this is a %s, which cannot stand in for one", kind->name,
                       other->name);
    if (!text_equals(magic, text_from(kind->magic)) || !text_to_number(first, &version) ||
        version == 0)
        return refuse(kind, "it does not start with its format", problem);
    if (version > LEDGER_VERSION)
        return FAIL_AS(problem, EX_DATAERR,
                       "the %s has format %" PRIu64 ", which needs a newer usagelog", kind->name,
                       version);
    if (!take_checksum(&text))
        return refuse(kind, "its checksum is wrong or missing", problem);
    text_take(&text, '\n');
    ledger->version = version;
    return parse_body(ledger, text, version, parts) ||
           refuse(kind, "a line makes no sense", problem);
}

void ledger_free(struct ledger *ledger)
{
    figures_free(&ledger->figures);
    *ledger = (struct ledger){0};
}
