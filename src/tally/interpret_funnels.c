/* Finds, for each funnel of the schema and each day of a section, the figures that stand for it. */
#include <stdlib.h>
#include <sys/param.h>

#include "events/funnel_key.h"
#include "events/pattern.h"
#include "tally/interpret.h"

/* One funnel of the schema, in one section. */
struct search {
    const struct interpretation *interpretation;
    const struct funnel *funnel;
    uint32_t first_column; /* in DAYS_FUNNELS */
    bool *is_missing;      /* for each day from the first: no usable figures have been found yet */
};

static bool add_steps(const struct search *search, int day, const uint64_t *visits)
{
    struct cell cells[FUNNEL_MAX_STEPS];

    for (uint32_t step = 0; step < search->funnel->step_count; step++)
        cells[step] = (struct cell){search->first_column + step, visits[step]};
    return timeline_add(&search->interpretation->tally->days[DAYS_FUNNELS], day, cells,
                        search->funnel->step_count);
}

/*
 * Uses the funnel at index `stored` of the section's rules for each day that is still missing, if
 * it treats all that day's combinations as the `wanted` pattern does.
 */
static bool use_where_it_agrees(const struct search *search, struct text wanted, size_t stored)
{
    const struct interpretation *interpretation = search->interpretation;
    const struct section *section = interpretation->section;
    const struct counters *totals = &section->figures.tables[TABLE_TOTALS];
    struct text pattern = section->rules.funnels[stored];
    bool is_same = text_equals(pattern, wanted);
    bool *differs = calloc(totals->length + 1, sizeof *differs);
    bool added = differs;

    for (size_t i = 0; differs && !is_same && i < totals->length; i++)
        differs[i] = pattern_steps_passed(pattern, totals->entries[i].key) !=
                     pattern_steps_passed(wanted, totals->entries[i].key);
    for (int day = interpretation->first_day; added && day <= interpretation->last_day; day++) {
        uint64_t visits[FUNNEL_MAX_STEPS];
        bool *is_missing = &search->is_missing[day - interpretation->first_day];
        if (!*is_missing || (!is_same && interpret_day_has_any(section, day, differs)))
            continue;
        for (size_t step = 0; step < FUNNEL_MAX_STEPS; step++)
            visits[step] = timeline_get(&section->figures.timelines[TIMELINE_FUNNELS], day,
                                        (uint32_t)(stored * FUNNEL_MAX_STEPS + step));
        *is_missing = false;
        added = add_steps(search, day, visits);
    }
    free(differs);
    return added;
}

static bool search_rules(const struct search *search)
{
    const struct rules *rules = &search->interpretation->section->rules;
    char *pattern = pattern_of_funnel(search->interpretation->tally->schema, search->funnel);
    struct text wanted = text_from(pattern);
    size_t same = rules_find_funnel(rules, wanted);
    bool searched = pattern;

    for (size_t i = 0; searched && i < rules->funnel_count; i++)
        if (same < rules->funnel_count ? i == same
                                       : pattern_funnels_are_alike(rules->funnels[i], wanted))
            searched = use_where_it_agrees(search, wanted, i);
    free(pattern);
    return searched;
}

/*
 * Fills `map` for TABLE_LOG_FUNNELS, and sets `sessions` to the number that were read with this
 * funnel. That is TALLY_UNKNOWN if a rename has merged two stored funnels into this one.
 */
static bool map_log_funnel(const struct search *search, uint32_t *map, uint64_t *sessions)
{
    const struct schema *schema = search->interpretation->tally->schema;
    const struct counters *table =
        &search->interpretation->section->figures.tables[TABLE_LOG_FUNNELS];

    for (size_t i = 0; i < table->length; i++) {
        char *key = funnel_rename_key(schema, table->entries[i].key);
        size_t step = 0;
        if (!key)
            return false;
        bool is_this = funnel_find_by_key(schema, text_from(key), &step) == search->funnel;
        free(key);
        map[i] = is_this && step > 0 ? search->first_column + (uint32_t)step - 1 : ROW_NO_COLUMN;
        if (is_this && step == 0)
            *sessions = *sessions == 0 ? table->entries[i].amount.sessions : TALLY_UNKNOWN;
    }
    return true;
}

/*
 * Format 2 does not say on which days a funnel was followed, so its figures are used for all days
 * if it was followed at all. They are not used if two funnels were merged, since a session may be
 * in both. A funnel with more sessions than the section has was merged by the release that stored
 * it.
 */
static bool search_log_funnels(const struct search *search, uint64_t *missed)
{
    const struct interpretation *interpretation = search->interpretation;
    const struct figures *figures = &interpretation->section->figures;
    uint64_t all = figures->numbers[NUMBER_SESSIONS];
    uint64_t followed = 0;
    uint32_t *map = calloc(figures->tables[TABLE_LOG_FUNNELS].length + 1, sizeof *map);
    bool added = map && map_log_funnel(search, map, &followed);
    bool is_usable = followed > 0 && followed <= all;

    *missed = all - MIN(all, followed);
    for (int day = interpretation->first_day; added && is_usable && day <= interpretation->last_day;
         day++) {
        search->is_missing[day - interpretation->first_day] = false;
        added = timeline_add_row(&interpretation->tally->days[DAYS_FUNNELS], day,
                                 timeline_row(&figures->timelines[TIMELINE_LOG_FUNNELS], day), map);
    }
    free(map);
    return added;
}

static bool interpret_funnel(const struct search *search)
{
    const struct interpretation *interpretation = search->interpretation;
    uint64_t unknown[FUNNEL_MAX_STEPS];
    uint64_t missed = 0;

    for (size_t step = 0; step < FUNNEL_MAX_STEPS; step++)
        unknown[step] = TALLY_UNKNOWN;
    for (int day = interpretation->first_day; day <= interpretation->last_day; day++)
        search->is_missing[day - interpretation->first_day] =
            interpret_has_day(interpretation->section, day);
    bool added = interpretation->section->rules.by_log ? search_log_funnels(search, &missed)
                                                       : search_rules(search);
    for (int day = interpretation->first_day; added && day <= interpretation->last_day; day++) {
        if (!search->is_missing[day - interpretation->first_day])
            continue;
        missed = interpretation->section->figures.numbers[NUMBER_SESSIONS];
        added = add_steps(search, day, unknown);
    }
    count_up(
        &interpretation->tally->funnel_missed_sessions[search->first_column / FUNNEL_MAX_STEPS],
        missed);
    return added;
}

bool interpret_funnels(const struct interpretation *interpretation)
{
    const struct schema *schema = interpretation->tally->schema;
    int days = MAX(interpretation->last_day - interpretation->first_day, 0) + 1;
    struct search search = {interpretation, .is_missing = calloc((size_t)days, sizeof(bool))};
    bool added = search.is_missing;

    for (uint32_t i = 0; added && i < schema->funnel_count; i++) {
        search.funnel = &schema->funnels[i];
        search.first_column = i * FUNNEL_MAX_STEPS;
        added = interpret_funnel(&search);
    }
    free(search.is_missing);
    return added;
}
