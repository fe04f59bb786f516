/*
 * All that a schema contributes to the counting of a log. Everything else is counted by the text of
 * the lines alone. Figures are stored with their rules, so a later reading can tell which of them
 * answer the questions that its own schema asks.
 *
 * Rules are lines of text, and two sets of rules are the same if their texts are:
 *
 *   rule opened PATTERN     The event and the field that open a view (events/pattern.h).
 *   rule engaged PATTERN    Those that engage with one.
 *   rule renames CHECKSUM   Differs between schemas whose `renamed` differ.
 *   rule funnel PATTERN     One for each funnel that is followed.
 *   rule by_log             Alone, for figures of ledger format 1 or 2. Those have no visits, and
 *                           their funnels and paths ran through whole logs.
 */
#pragma once

#include "events/funnel.h"

#define RULES_PREFIX "rule "
#define RULES_BY_LOG RULES_PREFIX "by_log\n"

/*
 * A schema needs up to two patterns for each funnel. There is room for as many from earlier
 * schemas.
 */
enum { RULES_MAX_FUNNELS = 4 * FUNNEL_MAX_COUNT };

struct rules {
    char *text; /* the rest point into it */
    bool by_log;
    struct text opened, engaged;
    struct text funnels[RULES_MAX_FUNNELS];
    size_t funnel_count;
};

/*
 * The rules of a schema. They also follow the funnels of `earlier`, which may be NULL, so that an
 * edit which is later undone leaves no gap. False if memory has run out.
 */
MUST_CHECK bool rules_make(struct rules *rules, const struct schema *schema,
                           const struct rules *earlier);

/*
 * Takes ownership of `text`, which is from malloc or NULL. If it is not valid, it is freed and the
 * result is false.
 */
MUST_CHECK bool rules_parse(struct rules *rules, char *text);

/* The index of a funnel with that very pattern, or `funnel_count`. */
size_t rules_find_funnel(const struct rules *rules, struct text pattern);

void rules_free(struct rules *rules);
