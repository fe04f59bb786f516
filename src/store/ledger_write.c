#include <inttypes.h>
#include <stdlib.h>
#include <zlib.h>

#include "base/buffer.h"
#include "base/string_stream.h"
#include "store/ledger_lines.h"

static int compare_keys(const void *a, const void *b, void *entries)
{
    return strcmp(((const struct counter *)entries)[*(const uint32_t *)a].key.data,
                  ((const struct counter *)entries)[*(const uint32_t *)b].key.data);
}

/*
 * Writes the entries sorted by key, so that the ledger does not show which came first. Returns the
 * position of each entry among the lines, for the caller to free, or NULL if memory has run out.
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
        fprintf(stream, "%s %" PRIu64 " %" PRIu64 " %s\n", ledger_tables[which].name,
                entry.amount.count, *ledger_second_number(&entry.amount, which), entry.key.data);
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

static bool write_section(FILE *stream, const struct section *section)
{
    const struct figures *figures = &section->figures;
    uint32_t *maps[TABLE_COUNT + 1] = {0}; /* the last is for fixed columns, which need none */
    bool complete = true;

    fputs(section->rules.text, stream);
    for (size_t i = 0; i < NUMBER_COUNT; i++)
        fprintf(stream, "%s %" PRIu64 "\n", ledger_number_names[i], figures->numbers[i]);
    for (enum figures_table i = 0; complete && i < TABLE_COUNT; i++) {
        maps[i] = write_table(stream, &figures->tables[i], i);
        complete = maps[i] != NULL;
    }
    for (enum figures_timeline i = 0; complete && i < TIMELINE_COUNT; i++)
        complete = write_timeline(stream, ledger_timelines[i].name, &figures->timelines[i],
                                  maps[figures_columns_of(i)]);
    for (size_t i = 0; i < TABLE_COUNT; i++)
        free(maps[i]);
    return complete;
}

static bool write_body(FILE *stream, const struct ledger *ledger)
{
    const struct section *section = SLIST_FIRST(&ledger->sections);

    fprintf(stream, "%s %d\n", ledger_kinds[ledger->kind].magic, LEDGER_VERSION);
    if (ledger->kind == LEDGER_OF_ROOT)
        fprintf(stream, "batch %" PRIu64 "\n", ledger->round);
    else
        fprintf(stream, "live_logs %" PRIu64 "\ntaken_day %" PRIu64 "\n", ledger->live_logs,
                ledger->taken_day);
    fprintf(stream, "site %" PRIu64 "\n", ledger->site);
    bool complete = write_timeline(stream, LEDGER_REFUSED_NAME, &ledger->refused, NULL);
    for (; complete && section; section = SLIST_NEXT(section, link))
        complete = write_section(stream, section);
    return complete;
}

struct text ledger_format(const struct ledger *ledger)
{
    struct string_stream text;
    bool complete = string_stream_open(&text) && write_body(text.stream, ledger) &&
                    fflush(text.stream) == 0 &&
                    fprintf(text.stream, LEDGER_CHECKSUM_FORMAT,
                            crc32_z(0, (const Bytef *)text.string, text.length)) > 0;
    char *data = string_stream_close(&text);

    if (data && complete)
        return (struct text){data, text.length};
    free(data);
    return (struct text){0};
}
