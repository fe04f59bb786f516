#include "history/notes.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/param.h>

enum {
    ON_COHORTS = 1 << HISTORY_COHORTS,
    ON_PEOPLE = 1 << HISTORY_VISITORS | ON_COHORTS,
    ON_FUNNELS = 1 << HISTORY_FUNNELS,
    ON_ALL = (1 << HISTORY_TOPIC_COUNT) - 1,
};

PRINTF_LIKE(3, 4)
static void add(struct history_notes *notes, unsigned topics, const char *format, ...)
{
    struct history_note *note = &notes->notes[notes->count++];
    va_list arguments;

    note->topics = topics;
    va_start(arguments, format);
    vsnprintf(note->text, sizeof note->text, format, arguments);
    va_end(arguments);
}

uint64_t history_funnel_missed_sessions(const struct tally *tally, const struct funnel *funnel)
{
    const struct counters *table = &tally->figures.tables[TABLE_FUNNELS];
    uint64_t missed = tally->figures.numbers[NUMBER_SESSIONS];

    for (size_t i = 0; i < table->length; i++) {
        size_t step;
        if (funnel_find_by_key(tally->schema, table->entries[i].key, &step) == funnel && step == 0)
            missed -= MIN(missed, table->entries[i].amount.sessions);
    }
    return missed;
}

static void add_funnel_notes(struct history_notes *notes, const struct tally *tally)
{
    const struct schema *schema = tally->schema;
    uint64_t compacted = tally->figures.numbers[NUMBER_COMPACTED];

    for (size_t i = 0; i < schema->funnel_count; i++) {
        uint64_t missed = history_funnel_missed_sessions(tally, &schema->funnels[i]);
        if (missed > 0)
            add(notes, ON_FUNNELS,
                "The funnel %s is partial: %" PRIu64 " of the sessions had been reclaimed when it "
                "was added or last edited.",
                schema->funnels[i].name.data, missed);
    }
    if (schema->funnel_count > 0 && compacted > 0)
        add(notes, ON_FUNNELS,
            "Funnels are partial: %" PRIu64 " of the sessions have compacted lines, which have no "
            "order.",
            compacted);
}

void history_find_notes(struct history_notes *notes, const struct history *history)
{
    const struct tally *tally = history->tally;
    const uint64_t *numbers = tally->figures.numbers;

    notes->count = 0;
    if (!tally->has_dates)
        add(notes, ON_ALL, "Everything is undated, since USAGE_HISTORY is false.");
    else if (history->is_too_quiet)
        add(notes, ON_ALL,
            "Everything is undated until %" PRIu64 " visitors have been active on known days.",
            history->threshold);
    if (numbers[NUMBER_UNLINKED_VISITORS] > 0)
        add(notes, ON_PEOPLE,
            "Each log is a visitor for %" PRIu64 " of the sessions, as it is with "
            "USAGE_COOKIE=flask, with USAGE_HISTORY=false and in a ledger of format 1.",
            numbers[NUMBER_UNLINKED_VISITORS]);
    if (numbers[NUMBER_UNFINISHED_LINES] > 0)
        add(notes, ON_ALL, "%" PRIu64 " of the lines are not counted, as they have no line end.",
            numbers[NUMBER_UNFINISHED_LINES]);
    add(notes, ON_COHORTS, HISTORY_RETURNS_NOTE);
    if (tally->has_dates)
        add_funnel_notes(notes, tally);
}
