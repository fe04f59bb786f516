#include "history/notes.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    ON_PEOPLE = 1 << HISTORY_VISITORS | 1 << HISTORY_COHORTS,
    ON_FUNNELS = 1 << HISTORY_FUNNELS,
    ON_VISITS = 1 << HISTORY_VISITS,
    ON_ALL = (1 << HISTORY_TOPIC_COUNT) - 1,
};

enum { VISITS_PER_CUT_VISIT = 100 }; /* a larger share of cut visits gets a note */

PRINTF_LIKE(3, 4)
static void add(struct history *history, unsigned topics, const char *format, ...)
{
    struct history_note *note = &history->notes[history->note_count++];
    va_list arguments;

    note->topics = topics;
    va_start(arguments, format);
    vsnprintf(note->text, sizeof note->text, format, arguments);
    va_end(arguments);
}

struct quantity {
    char text[sizeof "18446744073709551615"];
};

/*
 * Spells a number that is for all time. A sealed history says "some" in its place, so that two
 * readings cannot be subtracted.
 */
static struct quantity how_many(const struct history *history, uint64_t number)
{
    struct quantity quantity = {"some"};

    if (!history->request.is_sealed)
        snprintf(quantity.text, sizeof quantity.text, "%" PRIu64, number);
    return quantity;
}

static size_t count_periods(const struct history *history, bool (*is_so)(const struct period *))
{
    size_t count = 0;

    for (size_t i = 0; i < history->period_count; i++)
        count += is_so(&history->periods[i]);
    return count;
}

/* Dates and lines */

static void note_missing_dates(struct history *history, const struct tally *tally,
                               const struct bounds *bounds)
{
    bool has_none = bounds->first == DATE_NONE;

    if (!tally->has_dates)
        add(history, ON_ALL, "Everything is undated, since USAGE_HISTORY is false.");
    else if (has_none && history->request.is_sealed)
        add(history, ON_ALL,
            "Nothing is sealed yet. That takes %" PRIu64 " visitors in weeks that have ended.",
            history->threshold);
    else if (has_none && tally->total_count > 0)
        add(history, ON_ALL,
            "Everything is undated until %" PRIu64 " visitors have been active on known days.",
            history->threshold);
    if (tally->future_events > 0 && !history->request.is_sealed)
        add(history, ON_ALL,
            "%" PRIu64 " of the events have a date in the future, and are taken as undated. Check "
            "the clocks of this host and of the pool.",
            tally->future_events);
}

/* Unless sealed, it counts days that are in no period too, as when every batch was refused. */
static uint64_t count_refused(const struct history *history, const struct tally *tally)
{
    const struct timeline *refused = &tally->days[DAYS_REFUSED];
    size_t count = history->period_count;
    uint64_t sum = 0;

    for (int day = refused->start; day < refused->end; day++) {
        uint64_t batches = timeline_get(refused, day, 0);
        bool is_in_period =
            count > 0 && day >= history->periods[0].from && day <= history->periods[count - 1].to;
        if (batches != TALLY_UNKNOWN &&
            (is_in_period || (!history->request.is_sealed && history_touches(history, day, day))))
            count_up(&sum, batches);
    }
    return sum;
}

static void note_lost_events(struct history *history, const struct tally *tally)
{
    uint64_t unfinished = tally->numbers[NUMBER_UNFINISHED_LINES];
    uint64_t refused = count_refused(history, tally);

    if (unfinished > 0 && !history->request.is_sealed)
        add(history, ON_ALL, "%" PRIu64 " of the lines are not counted, as they have no line end.",
            unfinished);
    if (refused > 0)
        add(history, ON_ALL,
            "The pool refused %" PRIu64 " of the batches in whole or part, so the figures of their "
            "days are too low. refused_batches shows when, and usagelog status shows why.",
            refused);
}

/* Visitors */

static bool lacks_engaged(const struct period *period)
{
    return period->figures[PERIOD_VISITORS] != HISTORY_NULL &&
           period->figures[PERIOD_ENGAGED_VISITORS] == HISTORY_NULL;
}

static void note_visitors(struct history *history, const struct tally *tally)
{
    uint64_t unlinked = tally->numbers[NUMBER_UNLINKED_VISITORS];

    if (unlinked > 0)
        add(history, ON_PEOPLE,
            "Each log is a visitor for %s of the sessions, as it is with USAGE_COOKIE=flask, with "
            "USAGE_HISTORY=false and in a ledger of format 1.",
            how_many(history, unlinked).text);
    if (history->schema->roles.view_engaged.event && count_periods(history, lacks_engaged) > 0)
        add(history, ON_PEOPLE,
            "Engaged visitors are unknown for the days whose logs were reclaimed without the "
            "present report.views.");
    add(history, 1U << HISTORY_COHORTS, HISTORY_RETURNS_NOTE "%s",
        tally->could_remember ? " The cookie ends with the browser, unless USAGE_REMEMBER is set."
                              : "");
}

/* Visits and funnels */

static bool lacks_visits(const struct period *period)
{
    return period->figures[PERIOD_VISITS] == HISTORY_NULL;
}

static bool has_null(const struct row *row)
{
    for (size_t i = 0; i < row->length; i++)
        if (row->cells[i].count == HISTORY_NULL)
            return true;
    return false;
}

static bool lacks_merged_visits(const struct period *period)
{
    return has_null(&period->rows[PERIOD_EVENT_VISITS]) ||
           has_null(&period->rows[PERIOD_COMBINATION_VISITS]);
}

static bool has_many_cut_visits(const struct period *period)
{
    return !lacks_visits(period) && period->figures[PERIOD_CUT_VISITS] >
                                        period->figures[PERIOD_VISITS] / VISITS_PER_CUT_VISIT;
}

static void note_visits(struct history *history)
{
    size_t with_cut_visits = count_periods(history, has_many_cut_visits);

    if (count_periods(history, lacks_visits) > 0)
        add(history, ON_VISITS,
            "Visits are unknown for days that were compacted, or reclaimed by an earlier release.");
    if (count_periods(history, lacks_merged_visits) > 0)
        add(history, ON_VISITS,
            "The visits of names that were merged are unknown for the reclaimed days with both.");
    if (with_cut_visits > 0)
        add(history, ON_VISITS | ON_FUNNELS,
            "In %zu of the periods over 1%% of the visits were cut short, as their logs were taken "
            "while in use. Raise USAGE_MAX_LOGS, and with it any --keep that reclaim is given.",
            with_cut_visits);
}

static bool lacks_funnel(const struct history *history, size_t funnel)
{
    for (size_t i = 0; i < history->period_count; i++)
        if (period_funnel_visits(&history->periods[i], funnel, 0) == HISTORY_NULL)
            return true;
    return false;
}

static void note_funnels(struct history *history, const struct tally *tally)
{
    const struct schema *schema = history->schema;
    uint64_t compacted = tally->numbers[NUMBER_COMPACTED];

    for (size_t i = 0; i < schema->funnel_count; i++)
        if (tally->funnel_missed_sessions[i] > 0)
            add(history, ON_FUNNELS,
                "The funnel %s is partial: %s of the sessions had been reclaimed when it was added "
                "or last edited.%s",
                schema->funnels[i].name.data,
                how_many(history, tally->funnel_missed_sessions[i]).text,
                lacks_funnel(history, i) ? " It is unknown for their days." : "");
    if (schema->funnel_count > 0 && compacted > 0)
        add(history, ON_FUNNELS,
            "Funnels are partial: %s of the sessions have compacted lines, which have no order.",
            how_many(history, compacted).text);
}

void notes_add(struct history *history, const struct tally *tally, const struct bounds *bounds)
{
    note_missing_dates(history, tally, bounds);
    note_lost_events(history, tally);
    note_visitors(history, tally);
    note_visits(history);
    if (tally->has_dates)
        note_funnels(history, tally);
}
