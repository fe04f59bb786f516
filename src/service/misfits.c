#include "service/misfits.h"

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

static bool claim(struct misfit *misfit, enum event_fault fault, const char *event,
                  const char *field)
{
    if (atomic_load(&misfit->state) != PLACE_FREE ||
        !atomic_compare_exchange_strong(&misfit->state, &(int){PLACE_FREE}, PLACE_CLAIMED))
        return false;
    misfit->fault = fault;
    snprintf(misfit->event, sizeof misfit->event, "%s", event);
    snprintf(misfit->field, sizeof misfit->field, "%s", field);
    atomic_store(&misfit->state, PLACE_READY);
    return true;
}

/* The first places are those of the faults alone, each at its fault's number. */
void misfits_init(struct misfits *misfits)
{
    for (size_t fault = 0; fault < COUNT_OF(phrases); fault++)
        claim(&misfits->kinds[fault], (enum event_fault)fault, "", "");
}

void misfits_forget_sightings(struct misfits *misfits)
{
    for (size_t i = 0; i < MISFITS_MAX; i++)
        atomic_store(&misfits->kinds[i].seen_at_ms, 0);
}

const struct misfit *misfits_get(const struct misfits *misfits, size_t place)
{
    const struct misfit *misfit = &misfits->kinds[place];

    return atomic_load(&misfit->state) == PLACE_READY ? misfit : NULL;
}

/* Two workers that meet a new kind at once may each give it a place. */
static size_t find_place(struct misfits *misfits, const struct batch_misfit *found)
{
    const char *event = found->event ? found->event->name.data : "";
    const char *field = found->field ? found->field->name.data : "";

    for (size_t i = 0; i < MISFITS_MAX; i++) {
        struct misfit *misfit = &misfits->kinds[i];
        if (claim(misfit, found->fault, event, field))
            return i;
        if (atomic_load(&misfit->state) == PLACE_READY && misfit->fault == found->fault &&
            strcmp(misfit->event, event) == 0 && strcmp(misfit->field, field) == 0)
            return i;
    }
    return found->fault;
}

void misfits_list(struct misfits *misfits, const struct batch_misfit *found, size_t count,
                  struct misfit_list *list)
{
    list->count = (uint8_t)count;
    for (size_t i = 0; i < count; i++)
        list->places[i] = (uint8_t)find_place(misfits, &found[i]);
}

static bool is_recent(int64_t seen_at_ms, int64_t now_ms)
{
    return seen_at_ms != 0 && now_ms - seen_at_ms < SYMPTOM_LASTS_MS;
}

/* A local-only event is meant to be lost. Without skipping, it takes its batch with it. */
static bool needs_a_cure(const struct misfit *misfit, bool skips_unknown)
{
    return misfit->fault == EVENT_LOCAL_ONLY ? !skips_unknown : misfit->fault != EVENT_SERVER_ONLY;
}

bool misfits_lose_events(const struct misfits *misfits, const struct misfit_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        if (needs_a_cure(&misfits->kinds[list->places[i]], true))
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

static void note(struct misfit *misfit, bool skips_unknown, const char *consequence, int64_t now_ms)
{
    char storage[DESCRIPTION_BYTES];
    struct buffer description = BUFFER_OVER(storage);

    if (is_recent(atomic_exchange(&misfit->seen_at_ms, now_ms), now_ms) ||
        !needs_a_cure(misfit, skips_unknown))
        return;
    misfit_describe(misfit, &description);
    diag_warning("the frontend sends %.*s, so %s; %s", TEXT_ARGS(buffer_text(&description)),
                 consequence, cure_for(misfit->fault));
}

void misfits_note_skips(struct misfits *misfits, const struct misfit_list *list, int64_t now_ms)
{
    for (size_t i = 0; i < list->count; i++) {
        struct misfit *misfit = &misfits->kinds[list->places[i]];
        atomic_fetch_add(&misfit->skips, 1);
        note(misfit, true, "that event is skipped", now_ms);
    }
}

void misfits_note_refusal(struct misfits *misfits, const struct batch_reader *reader,
                          int64_t now_ms)
{
    for (size_t i = 0; i < reader->misfit_count; i++)
        note(&misfits->kinds[find_place(misfits, &reader->misfits[i])], reader->skips_unknown,
             "its batch is refused", now_ms);
}

bool misfit_shows_schema_behind(const struct misfit *misfit, bool skips_unknown, int64_t now_ms)
{
    return misfit->fault != EVENT_BAD_NUMBER && needs_a_cure(misfit, skips_unknown) &&
           is_recent(atomic_load(&misfit->seen_at_ms), now_ms);
}

void misfit_describe(const struct misfit *misfit, struct buffer *text)
{
    buffer_printf(text, "%s%s%s%s%s", phrases[misfit->fault], misfit->event[0] ? " in " : "",
                  misfit->event, misfit->field[0] ? "." : "", misfit->field);
}
