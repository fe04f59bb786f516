/*
 * Decides whether to store a combination that the schema does not have. Most are stored, because
 * the schema may be old or wrong. But a stray line may hold anything, so their number is limited,
 * and those that could identify a visitor are not stored.
 */
#pragma once

#include "events/entry.h"
#include "figures/section.h"

struct unknown {
    const struct schema *schema;
    const struct sections *stored; /* what the ledger has is always kept */
    struct counters kept;          /* at most FIGURES_MAX_UNKNOWN, with those of the ledger */
    bool has_listed_stored;
};

/* `combination` is that of `entry`. Returns 0 or ENOMEM. */
MUST_CHECK int unknown_decide(struct unknown *unknown, const struct entry *entry,
                              struct text combination, bool *is_kept);

void unknown_free(struct unknown *unknown);
