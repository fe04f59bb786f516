#include "tally/unknown.h"

#include <ctype.h>

#include "store/log_id.h"

enum { SHORTEST_RUN_ID = 8 }; /* as ours are; a shorter one would turn up in ordinary words */

/* The ledger must hold no ID, run_id or time, wherever in a stray line one stands. */
static bool could_identify(struct text combination, struct text run_id)
{
    size_t hex_digits = 0;

    for (size_t i = 0; i < combination.length; i++) {
        struct text rest = text_after(combination, i);
        hex_digits = isxdigit((unsigned char)rest.data[0]) ? hex_digits + 1 : 0;
        if (hex_digits == LOG_ID_LENGTH || entry_day(rest).length > 0 ||
            (run_id.length >= SHORTEST_RUN_ID && text_skip(&rest, run_id)))
            return true;
    }
    return false;
}

static bool has_room(const struct unknown *unknown)
{
    return unknown->kept.length < FIGURES_MAX_UNKNOWN;
}

static bool list_stored(struct unknown *unknown)
{
    for (const struct section *section = SLIST_FIRST(unknown->stored); section;
         section = SLIST_NEXT(section, link)) {
        const struct counters *totals = &section->figures.tables[TABLE_TOTALS];
        for (size_t i = 0; i < totals->length && has_room(unknown); i++) {
            struct event event;
            if (!entry_combination_to_event(totals->entries[i].key, unknown->schema, &event) &&
                !counters_add(&unknown->kept, totals->entries[i].key, (struct amount){0}))
                return false;
        }
    }
    unknown->has_listed_stored = true;
    return true;
}

int unknown_decide(struct unknown *unknown, const struct entry *entry, struct text combination,
                   bool *is_kept)
{
    if (!unknown->has_listed_stored && !list_stored(unknown))
        return ENOMEM;
    *is_kept = counters_find(&unknown->kept, combination) ||
               sections_have_combination(unknown->stored, combination);
    if (*is_kept || !has_room(unknown) || could_identify(combination, entry->run_id))
        return 0;
    *is_kept = true;
    return counters_add(&unknown->kept, combination, (struct amount){0}) ? 0 : ENOMEM;
}

void unknown_free(struct unknown *unknown)
{
    counters_free(&unknown->kept);
}
