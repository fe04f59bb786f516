/*
 * Reach and steps have no dates. So a section's are either used whole, if its rules agree with
 * today's, or left out.
 */
#include "events/pattern.h"
#include "tally/interpret.h"
#include "tally/rename.h"

static bool rules_agree(const struct section *section, struct text stored, struct text wanted)
{
    const struct counters *totals = &section->figures.tables[TABLE_TOTALS];

    for (size_t i = 0; i < totals->length; i++)
        if (!text_equals(pattern_value(stored, totals->entries[i].key),
                         pattern_value(wanted, totals->entries[i].key)))
            return false;
    return true;
}

/*
 * How many of the section's sessions have usable paths. Formats 1 and 2 do not say which event they
 * followed, so we trust their own number.
 */
static uint64_t count_followed(const struct section *section, enum figures_number followed,
                               struct text stored, struct text wanted)
{
    if (wanted.length == 0)
        return 0;
    if (section->rules.by_log)
        return section->figures.numbers[followed];
    return rules_agree(section, stored, wanted) ? section->figures.numbers[NUMBER_SESSIONS] : 0;
}

/* An entry counts once under each name that the members of its key have today. */
static bool add_entry(struct counters *table, const struct counter *entry,
                      const struct schema_role *role)
{
    struct counters names = {0};
    bool added = true;

    for (struct text members = entry->key; added && members.length > 0;) {
        char storage[RENAME_VIEWS_MAX_BYTES];
        struct buffer name = BUFFER_OVER(storage);
        rename_views(role, text_take(&members, FIGURES_SEPARATOR), &name);
        added =
            counters_find(&names, buffer_text(&name)) ||
            (counters_add(table, buffer_text(&name), entry->amount) &&
             (members.length == 0 || counters_add(&names, buffer_text(&name), (struct amount){0})));
    }
    counters_free(&names);
    return added;
}

static bool add_table(struct counters *table, const struct counters *stored,
                      const struct schema_role *role)
{
    for (size_t i = 0; i < stored->length; i++)
        if (!add_entry(table, &stored->entries[i], role))
            return false;
    return true;
}

bool interpret_paths(struct tally *tally, const struct section *section, const struct rules *wanted)
{
    const struct schema_roles *roles = &tally->schema->roles;
    const struct counters *tables = section->figures.tables;
    uint64_t opened =
        count_followed(section, NUMBER_FOLLOWED, section->rules.opened, wanted->opened);
    uint64_t engaged = count_followed(section, NUMBER_FOLLOWED_ENGAGEMENT, section->rules.engaged,
                                      wanted->engaged);

    count_up(&tally->numbers[NUMBER_FOLLOWED], opened);
    count_up(&tally->numbers[NUMBER_FOLLOWED_ENGAGEMENT], engaged);
    if (opened > 0)
        count_up(&tally->numbers[NUMBER_UNORDERED], section->figures.numbers[NUMBER_UNORDERED]);
    return (opened == 0 || (add_table(&tally->reach, &tables[TABLE_REACH], &roles->view_opened) &&
                            add_table(&tally->steps, &tables[TABLE_STEPS], &roles->view_opened))) &&
           (engaged == 0 ||
            add_table(&tally->engagement, &tables[TABLE_ENGAGEMENT], &roles->view_engaged));
}
