/*
 * Where several stored entries are one event or combination today, their visits are added, less
 * those that had more than one of them. figures/spelling.h says when that is known.
 */
#include <stdlib.h>

#include "figures/spelling.h"
#include "tally/interpret.h"

/* A stored event or combination. */
struct source {
    struct spelling spelling;
    const struct source *next; /* another of the same column on this day */
    uint64_t last_overlap;     /* the number of the last overlap that listed it */
};

/* An event or combination of today. */
struct column {
    int day; /* the last day that had it; `cell` and `sources` are for that day */
    struct cell *cell;
    const struct source *sources;
    uint64_t last_overlap;
};

struct merger {
    const struct interpretation *interpretation;
    enum figures_timeline from;
    enum tally_timeline to;
    const uint32_t *column_of_entry;
    size_t column_count;

    const struct counters *table;
    struct source *sources; /* by entry */
    struct column *columns;
    struct cell *cells; /* of one day */
    size_t cell_count;
    uint64_t overlap_number;
};

static void find_spellings(const struct merger *merger)
{
    const struct counters *aliases =
        &merger->interpretation->section->figures.tables[TABLE_ALIASES];
    const struct counters *table = merger->table;

    for (size_t i = 0; i < table->length; i++)
        merger->sources[i].spelling = spelling_of(table->entries[i].key, table->entries[i].key);
    for (size_t i = 0; i < aliases->length; i++) {
        struct text renamed = aliases->entries[i].key;
        const struct counter *entry = counters_find(table, text_take(&renamed, FIGURES_SEPARATOR));
        if (entry)
            merger->sources[entry - table->entries].spelling = spelling_of(entry->key, renamed);
    }
}

static void add_source(struct merger *merger, int day, struct cell stored)
{
    uint32_t index = merger->column_of_entry[stored.column];
    struct source *source = &merger->sources[stored.column];

    if (index == ROW_NO_COLUMN)
        return;
    struct column *column = &merger->columns[index];
    if (column->day != day) {
        *column = (struct column){.day = day, .cell = &merger->cells[merger->cell_count++]};
        *column->cell = (struct cell){index, 0};
    }
    column->cell->count = count_sum(column->cell->count, stored.count);
    for (const struct source *other = column->sources;
         other && column->cell->count != TALLY_UNKNOWN; other = other->next)
        if (!spelling_is_paired(&source->spelling, &other->spelling))
            column->cell->count = TALLY_UNKNOWN;
    source->next = column->sources;
    column->sources = source;
}

/*
 * `visits` had all of the `members`. Where several members are the same column today, those visits
 * were added once for each, so this subtracts all but one.
 */
static void take_off_overlap(struct merger *merger, int day, struct text members, uint64_t visits)
{
    uint64_t number = ++merger->overlap_number;

    while (members.length > 0) {
        struct text key = text_take(&members, FIGURES_SEPARATOR);
        const struct counter *entry = counters_find(
            merger->table, merger->from == TIMELINE_EVENT_VISITS ? text_take(&key, ' ') : key);
        size_t index = entry ? (size_t)(entry - merger->table->entries) : 0;
        if (!entry || merger->column_of_entry[index] == ROW_NO_COLUMN ||
            merger->sources[index].last_overlap == number)
            continue;
        struct column *column = &merger->columns[merger->column_of_entry[index]];
        if (column->last_overlap == number && column->day == day &&
            column->cell->count != TALLY_UNKNOWN && column->cell->count >= visits)
            column->cell->count -= visits;
        column->last_overlap = merger->sources[index].last_overlap = number;
    }
}

static bool merge_day(struct merger *merger, int day)
{
    struct figures *figures = &merger->interpretation->section->figures;
    const struct row *stored = timeline_row(&figures->timelines[merger->from], day);
    const struct row *overlaps = timeline_row(&figures->timelines[TIMELINE_OVERLAPS], day);

    merger->cell_count = 0;
    for (size_t i = 0; i < stored->length; i++)
        add_source(merger, day, stored->cells[i]);
    timeline_free_day(&figures->timelines[merger->from], day);
    for (size_t i = 0; i < overlaps->length; i++)
        take_off_overlap(merger, day,
                         figures->tables[TABLE_OVERLAPS].entries[overlaps->cells[i].column].key,
                         overlaps->cells[i].count);
    return timeline_add(&merger->interpretation->tally->days[merger->to], day, merger->cells,
                        merger->cell_count);
}

static bool merge(struct merger merger)
{
    const struct interpretation *interpretation = merger.interpretation;

    merger.table = &interpretation->section->figures.tables[figures_columns_of(merger.from)];
    merger.sources = calloc(merger.table->length + 1, sizeof *merger.sources);
    merger.columns = calloc(merger.column_count + 1, sizeof *merger.columns);
    merger.cells = calloc(merger.column_count + 1, sizeof *merger.cells);
    bool merged = merger.sources && merger.columns && merger.cells;
    if (merged)
        find_spellings(&merger);
    for (int day = interpretation->first_day; merged && day <= interpretation->last_day; day++)
        merged = merge_day(&merger, day);
    free(merger.sources);
    free(merger.columns);
    free(merger.cells);
    return merged;
}

static bool add_visits(const struct interpretation *interpretation, int day)
{
    const struct row *row =
        timeline_row(&interpretation->section->figures.timelines[TIMELINE_VISITS], day);
    bool is_known = !interpretation->section->rules.by_log && row_get(row, VISITS_COMPACTED) == 0;
    struct cell cells[VISITS_COLUMN_COUNT];

    for (uint32_t column = 0; column < VISITS_COLUMN_COUNT; column++)
        cells[column] = (struct cell){column, is_known ? row_get(row, column) : TALLY_UNKNOWN};
    return timeline_add(&interpretation->tally->days[DAYS_VISITS], day, cells, COUNT_OF(cells));
}

bool interpret_visits(const struct interpretation *interpretation)
{
    const struct tally *tally = interpretation->tally;

    for (int day = interpretation->first_day; day <= interpretation->last_day; day++)
        if (interpret_has_day(interpretation->section, day) && !add_visits(interpretation, day))
            return false;
    return merge((struct merger){.interpretation = interpretation,
                                 .from = TIMELINE_EVENT_VISITS,
                                 .to = DAYS_EVENT_VISITS,
                                 .column_of_entry = interpretation->event_of_entry,
                                 .column_count = tally->schema->event_count}) &&
           merge((struct merger){.interpretation = interpretation,
                                 .from = TIMELINE_COMBINATION_VISITS,
                                 .to = DAYS_COMBINATION_VISITS,
                                 .column_of_entry = interpretation->total_of_entry,
                                 .column_count = tally->total_count});
}
