#include "tally/interpret.h"

#include <stdlib.h>
#include <sys/param.h>

#include "events/entry.h"
#include "events/pattern.h"

static const struct row *row_of(const struct section *section, enum figures_timeline timeline,
                                int day)
{
    return timeline_row(&section->figures.timelines[timeline], day);
}

bool interpret_has_day(const struct section *section, int day)
{
    return row_of(section, section->rules.by_log ? TIMELINE_TOTALS : TIMELINE_VISITS, day)->length >
           0;
}

bool interpret_day_has_any(const struct section *section, int day, const bool *is_marked)
{
    const struct row *totals = row_of(section, TIMELINE_TOTALS, day);

    for (size_t i = 0; i < totals->length; i++)
        if (is_marked[totals->cells[i].column])
            return true;
    return false;
}

/* Maps of columns */

static uint32_t find_total(const struct tally *tally, struct text combination)
{
    struct event event;

    return entry_combination_to_event(combination, tally->schema, &event)
               ? (uint32_t)(tally_find(tally, &event) - tally->totals)
               : ROW_NO_COLUMN;
}

static uint32_t find_event(const struct tally *tally, struct text combination)
{
    struct event event;

    return event_begin(&event, tally->schema, text_take(&combination, ' '), SOURCE_LOG) == EVENT_OK
               ? (uint32_t)(event.type - tally->schema->events)
               : ROW_NO_COLUMN;
}

static uint32_t find_uncounted_event(const struct tally *tally, struct text combination)
{
    return find_total(tally, combination) == ROW_NO_COLUMN ? find_event(tally, combination)
                                                           : ROW_NO_COLUMN;
}

void tally_add_uncounted(const struct tally *tally, uint64_t *counts)
{
    for (const struct section *section = SLIST_FIRST(&tally->sections); section;
         section = SLIST_NEXT(section, link)) {
        const struct counters *totals = &section->figures.tables[TABLE_TOTALS];

        for (size_t i = 0; i < totals->length; i++) {
            uint32_t event = find_uncounted_event(tally, totals->entries[i].key);

            if (event != ROW_NO_COLUMN)
                count_up(&counts[event], totals->entries[i].amount.count);
        }
    }
}

/* For the caller to free. NULL if memory has run out. */
static uint32_t *map_entries(const struct tally *tally, const struct counters *table,
                             uint32_t (*find)(const struct tally *, struct text))
{
    uint32_t *map = calloc(table->length + 1, sizeof *map);

    for (size_t i = 0; map && i < table->length; i++)
        map[i] = find(tally, table->entries[i].key);
    return map;
}

/* Days */

static bool add_days(const struct interpretation *interpretation, enum tally_timeline to,
                     enum figures_timeline from, const uint32_t *map)
{
    for (int day = interpretation->first_day; day <= interpretation->last_day; day++)
        if (!timeline_add_row(&interpretation->tally->days[to], day,
                              row_of(interpretation->section, from, day), map))
            return false;
    return true;
}

/*
 * Ledger format 2 does not say which event counted as engagement. If a day has engaged visitors, we
 * assume that it was today's event. On other days, we assume that none was declared.
 */
static bool has_engaged_by_log(const struct section *section, int day)
{
    return section->rules.by_log &&
           row_get(row_of(section, TIMELINE_VISITORS, day), VISITORS_ENGAGED) > 0;
}

static bool check_engaged(const struct interpretation *interpretation, const struct rules *wanted)
{
    const struct section *section = interpretation->section;
    const struct counters *totals = &section->figures.tables[TABLE_TOTALS];
    bool *differs = calloc(totals->length + 1, sizeof *differs);
    bool checked = differs;

    for (size_t i = 0; differs && i < totals->length; i++)
        differs[i] = pattern_has_event(section->rules.engaged, totals->entries[i].key) !=
                     pattern_has_event(wanted->engaged, totals->entries[i].key);
    for (int day = interpretation->first_day; checked && day <= interpretation->last_day; day++) {
        struct cell unknown[] = {{VISITORS_ENGAGED, TALLY_UNKNOWN},
                                 {VISITORS_ENGAGED_FIRST_IN_WEEK, TALLY_UNKNOWN},
                                 {VISITORS_ENGAGED_FIRST_IN_MONTH, TALLY_UNKNOWN}};
        checked = has_engaged_by_log(section, day) ||
                  !interpret_day_has_any(section, day, differs) ||
                  timeline_add(&interpretation->tally->days[DAYS_VISITORS], day, unknown,
                               COUNT_OF(unknown));
    }
    free(differs);
    return checked;
}

/* A release that wrote format 2 counted no refusals, up to the last day that it reclaimed. */
static bool mark_refusals_unknown(const struct interpretation *interpretation)
{
    const struct section *section = interpretation->section;
    int first = interpretation->first_day;
    int last = interpretation->last_day;

    while (first <= last && !interpret_has_day(section, first))
        first++;
    while (first <= last && !interpret_has_day(section, last))
        last--;
    for (int day = first; day <= last; day++)
        if (!timeline_add_one(&interpretation->tally->days[DAYS_REFUSED], day, 0, TALLY_UNKNOWN))
            return false;
    return true;
}

static void note_future_days(const struct interpretation *interpretation)
{
    const struct timeline *timelines = interpretation->section->figures.timelines;
    struct tally *tally = interpretation->tally;
    uint64_t *returned = &tally->numbers[NUMBER_RETURNED_VISITORS];
    int first = interpretation->last_day + 1;

    *returned -= MIN(*returned, timeline_sum(&timelines[TIMELINE_VISITORS], first,
                                             timelines[TIMELINE_VISITORS].end, VISITORS_RETURNED));
    for (int day = first; day < timelines[TIMELINE_TOTALS].end; day++) {
        const struct row *row = timeline_row(&timelines[TIMELINE_TOTALS], day);
        for (size_t i = 0; i < row->length; i++)
            count_up(&tally->future_events, row->cells[i].count);
    }
}

static void find_days(struct interpretation *interpretation)
{
    const struct timeline *timelines = interpretation->section->figures.timelines;
    int first = DATE_LAST;
    int last = DATE_NONE;

    for (size_t i = 0; i < TIMELINE_COUNT; i++) {
        if (timelines[i].cell_count == 0)
            continue;
        first = MIN(first, timelines[i].start);
        last = MAX(last, timelines[i].end - 1);
    }
    while (date_is_future(last, tally_today(interpretation->tally)))
        last--;
    interpretation->first_day = first;
    interpretation->last_day = last;
}

/* This comes last, since it frees each stored day, so that years of totals are not held twice. */
static bool move_totals(const struct interpretation *interpretation)
{
    struct timeline *stored = &interpretation->section->figures.timelines[TIMELINE_TOTALS];

    for (int day = interpretation->first_day; day <= interpretation->last_day; day++) {
        if (!timeline_add_row(&interpretation->tally->days[DAYS_TOTALS], day,
                              timeline_row(stored, day), interpretation->total_of_entry))
            return false;
        timeline_free_day(stored, day);
    }
    return true;
}

static bool add_all_days(const struct interpretation *interpretation, const struct rules *wanted,
                         const uint32_t *uncounted_of_entry)
{
    note_future_days(interpretation);
    return interpret_visits(interpretation) &&
           add_days(interpretation, DAYS_VISITORS, TIMELINE_VISITORS, NULL) &&
           add_days(interpretation, DAYS_RETURNED, TIMELINE_RETURNED, NULL) &&
           add_days(interpretation, DAYS_RETURNED_ENGAGED, TIMELINE_RETURNED_ENGAGED, NULL) &&
           check_engaged(interpretation, wanted) && interpret_funnels(interpretation) &&
           (!interpretation->section->rules.by_log || mark_refusals_unknown(interpretation)) &&
           add_days(interpretation, DAYS_UNCOUNTED, TIMELINE_TOTALS, uncounted_of_entry) &&
           move_totals(interpretation);
}

static bool interpret_dates(struct tally *tally, struct section *section,
                            const struct rules *wanted)
{
    const struct counters *tables = section->figures.tables;
    uint32_t *uncounted = map_entries(tally, &tables[TABLE_TOTALS], find_uncounted_event);
    struct interpretation interpretation = {
        .tally = tally,
        .section = section,
        .total_of_entry = map_entries(tally, &tables[TABLE_TOTALS], find_total),
        .event_of_entry = map_entries(tally, &tables[TABLE_EVENTS], find_event),
    };

    find_days(&interpretation);
    bool done = uncounted && interpretation.total_of_entry && interpretation.event_of_entry &&
                add_all_days(&interpretation, wanted, uncounted);
    for (size_t i = 0; i < TIMELINE_COUNT; i++)
        timeline_free(&section->figures.timelines[i]);
    free(uncounted);
    free(interpretation.total_of_entry);
    free(interpretation.event_of_entry);
    return done;
}

/* It leaves out the numbers of followed sessions, which interpret_paths adds if they are usable. */
static void add_numbers(struct tally *tally, const struct section *section)
{
    const uint64_t *numbers = section->figures.numbers;

    for (size_t i = 0; i < NUMBER_COUNT; i++)
        if (i != NUMBER_FOLLOWED && i != NUMBER_FOLLOWED_ENGAGEMENT && i != NUMBER_UNORDERED)
            count_up(&tally->numbers[i], numbers[i]);
}

bool interpret_sections(struct tally *tally, unsigned parts)
{
    struct rules wanted;
    bool done = rules_make(&wanted, tally->schema, NULL);

    for (struct section *section = SLIST_FIRST(&tally->sections); done && section;
         section = SLIST_NEXT(section, link)) {
        add_numbers(tally, section);
        done = (!(parts & FIGURES_PATHS) || interpret_paths(tally, section, &wanted)) &&
               (!(parts & FIGURES_DATES) || interpret_dates(tally, section, &wanted));
    }
    rules_free(&wanted);
    return done;
}
