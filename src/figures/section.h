/*
 * A section is the figures of logs that were all counted by the same rules. No log is in two
 * sections, so whatever can be known of each section can be added up over them.
 */
#pragma once

#include <sys/queue.h>

#include "figures/figures.h"
#include "figures/rules.h"

struct section {
    struct rules rules;
    struct figures figures;
    SLIST_ENTRY(section) link;
};

/* The one that was used last comes first. A zeroed list is empty. */
SLIST_HEAD(sections, section);

/*
 * Makes an empty section that owns the rules. If memory has run out, it frees them and returns
 * NULL.
 */
MUST_CHECK struct section *section_create(struct rules *rules);

/*
 * The section for logs that are counted under `schema` from now on, made if need be and put first.
 * NULL if memory has run out.
 */
MUST_CHECK struct section *sections_choose(struct sections *sections, const struct schema *schema);

uint64_t sections_sum(const struct sections *sections, enum figures_number number);

bool sections_have_combination(const struct sections *sections, struct text combination);

/* Leaves an empty list. */
void sections_free(struct sections *sections);
