#include "figures/section.h"

#include <stdlib.h>

struct section *section_create(struct rules *rules)
{
    struct section *section = calloc(1, sizeof *section);

    if (section)
        section->rules = *rules;
    else
        rules_free(rules);
    return section;
}

struct section *sections_choose(struct sections *sections, const struct schema *schema)
{
    struct section *section = SLIST_FIRST(sections);
    struct rules rules;

    if (!rules_make(&rules, schema, section ? &section->rules : NULL))
        return NULL;
    while (section && strcmp(section->rules.text, rules.text) != 0)
        section = SLIST_NEXT(section, link);
    if (section) {
        rules_free(&rules);
        SLIST_REMOVE(sections, section, section, link);
    } else {
        section = section_create(&rules);
    }
    if (section)
        SLIST_INSERT_HEAD(sections, section, link);
    return section;
}

uint64_t sections_sum(const struct sections *sections, enum figures_number number)
{
    uint64_t sum = 0;

    for (const struct section *each = SLIST_FIRST(sections); each; each = SLIST_NEXT(each, link))
        count_up(&sum, each->figures.numbers[number]);
    return sum;
}

bool sections_have_combination(const struct sections *sections, struct text combination)
{
    for (const struct section *each = SLIST_FIRST(sections); each; each = SLIST_NEXT(each, link))
        if (counters_find(&each->figures.tables[TABLE_TOTALS], combination))
            return true;
    return false;
}

void sections_free(struct sections *sections)
{
    for (struct section *first; (first = SLIST_FIRST(sections));) {
        SLIST_REMOVE_HEAD(sections, link);
        rules_free(&first->rules);
        figures_free(&first->figures);
        free(first);
    }
}
