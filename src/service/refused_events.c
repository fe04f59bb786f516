#include "service/refused_events.h"

#include <stdio.h>

#include "base/diag.h"
#include "service/symptom.h"

/* A kind's names are written once, by whoever has claimed its place, and read only after that. */
enum { PLACE_FREE, PLACE_CLAIMED, PLACE_READY };

enum { DESCRIPTION_BYTES = 256 };

static const char *const phrases[] = {
    [EVENT_UNKNOWN] = "an unknown event",
    [EVENT_SERVER_ONLY] = "an event that only the server records",
    [EVENT_LOCAL_ONLY] = "something that only a local install records",
    [EVENT_UNKNOWN_FIELD] = "an unknown field",
    [EVENT_REPEATED_FIELD] = "a repeated field",
    [EVENT_MISSING_FIELD] = "a missing field",
    [EVENT_UNKNOWN_VALUE] = "an unknown value",
    [EVENT_RETIRED_VALUE] = "a retired value",
    [EVENT_BAD_NUMBER] = "a negative or malformed number",
};

static bool claim(struct refused_kind *kind, enum event_fault fault, const char *event,
                  const char *field)
{
    if (atomic_load(&kind->state) != PLACE_FREE ||
        !atomic_compare_exchange_strong(&kind->state, &(int){PLACE_FREE}, PLACE_CLAIMED))
        return false;
    kind->fault = fault;
    snprintf(kind->event, sizeof kind->event, "%s", event);
    snprintf(kind->field, sizeof kind->field, "%s", field);
    atomic_store(&kind->state, PLACE_READY);
    return true;
}

/* Each fault starts with a kind that has no names. Its place in the table is the fault's number. */
void refused_events_init(struct refused_events *table)
{
    for (size_t fault = 0; fault < COUNT_OF(phrases); fault++)
        claim(&table->kinds[fault], (enum event_fault)fault, "", "");
}

void refused_events_forget_sightings(struct refused_events *table)
{
    for (size_t i = 0; i < REFUSED_KINDS_MAX; i++)
        atomic_store(&table->kinds[i].seen_at_ms, 0);
}

const struct refused_kind *refused_events_get(const struct refused_events *table, size_t place)
{
    const struct refused_kind *kind = &table->kinds[place];

    return atomic_load(&kind->state) == PLACE_READY ? kind : NULL;
}

/* Two workers that meet a new kind at once may each give it a place. */
static size_t find_place(struct refused_events *table, const struct refused_event *found)
{
    const char *event = found->event ? found->event->name.data : "";
    const char *field = found->field ? found->field->name.data : "";

    for (size_t i = 0; i < REFUSED_KINDS_MAX; i++) {
        struct refused_kind *kind = &table->kinds[i];
        if (claim(kind, found->fault, event, field))
            return i;
        if (atomic_load(&kind->state) == PLACE_READY && kind->fault == found->fault &&
            strcmp(kind->event, event) == 0 && strcmp(kind->field, field) == 0)
            return i;
    }
    return found->fault;
}

void refused_events_list(struct refused_events *table, const struct refused_event *found,
                         size_t count, struct refused_kind_list *list)
{
    list->count = (uint8_t)count;
    for (size_t i = 0; i < count; i++)
        list->places[i] = (uint8_t)find_place(table, &found[i]);
}

static bool is_recent(int64_t seen_at_ms, int64_t now_ms)
{
    return seen_at_ms != 0 && now_ms - seen_at_ms < SYMPTOM_LASTS_MS;
}

/*
 * Whether the operator should act. A hosted site is meant to lose local-only events, so they matter
 * only without USAGE_SKIP_UNKNOWN, when the rest of their batch is refused with them.
 */
static bool needs_attention(const struct refused_kind *kind, bool skips_unknown)
{
    return kind->fault == EVENT_LOCAL_ONLY ? !skips_unknown : kind->fault != EVENT_SERVER_ONLY;
}

bool refused_events_lose_events(const struct refused_events *table,
                                const struct refused_kind_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        if (needs_attention(&table->kinds[list->places[i]], true))
            return true;
    return false;
}

static const char *cure_for(enum event_fault fault)
{
    switch (fault) {
    case EVENT_LOCAL_ONLY:
        return "set USAGE_SKIP_UNKNOWN=true";
    case EVENT_MISSING_FIELD:
        return "give the field a default";
    case EVENT_BAD_NUMBER:
        return "correct the frontend";
    default:
        return "see `usagelog schema import`";
    }
}

static void note(struct refused_kind *kind, bool skips_unknown, const char *consequence,
                 int64_t now_ms)
{
    char storage[DESCRIPTION_BYTES];
    struct buffer description = BUFFER_OVER(storage);

    if (is_recent(atomic_exchange(&kind->seen_at_ms, now_ms), now_ms) ||
        !needs_attention(kind, skips_unknown))
        return;
    refused_kind_describe(kind, &description);
    diag_warning("the frontend sends %.*s, so %s; %s", TEXT_ARGS(buffer_text(&description)),
                 consequence, cure_for(kind->fault));
}

void refused_events_note_skips(struct refused_events *table, const struct refused_kind_list *list,
                               int64_t now_ms)
{
    for (size_t i = 0; i < list->count; i++) {
        struct refused_kind *kind = &table->kinds[list->places[i]];
        atomic_fetch_add(&kind->skips, 1);
        note(kind, true, "that event is skipped", now_ms);
    }
}

void refused_events_note_refusal(struct refused_events *table, const struct batch_reader *reader,
                                 int64_t now_ms)
{
    for (size_t i = 0; i < reader->refused_count; i++)
        note(&table->kinds[find_place(table, &reader->refused[i])], reader->skips_unknown,
             "its batch is refused", now_ms);
}

bool refused_kind_shows_schema_behind(const struct refused_kind *kind, bool skips_unknown,
                                      int64_t now_ms)
{
    return kind->fault != EVENT_BAD_NUMBER && needs_attention(kind, skips_unknown) &&
           is_recent(atomic_load(&kind->seen_at_ms), now_ms);
}

void refused_kind_describe(const struct refused_kind *kind, struct buffer *text)
{
    buffer_printf(text, "%s%s%s%s%s", phrases[kind->fault], kind->event[0] ? " in " : "",
                  kind->event, kind->field[0] ? "." : "", kind->field);
}
