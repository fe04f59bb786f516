/*
 * A schema may read several stored combinations as the same one, through `renamed` or a field's
 * default. Each is then called a spelling of it. Their events can simply be added, but their visits
 * cannot, since one visit may have had several spellings. So a visit that has two "paired"
 * spellings is also counted in TABLE_OVERLAPS, and a reading subtracts that.
 *
 * Recording every pair would take too much room. Two combinations of an event are paired only if:
 *
 *   - the schema that counted them renamed them to the same text, or
 *   - they have different sets of fields, so that a later default may make them the same.
 *
 * If a later schema merges two combinations that were not paired, their visits are unknown on each
 * day that had both.
 */
#pragma once

#include "base/text.h"

/* Hashes, which are only compared. */
struct spelling {
    uint64_t event;   /* of its event's name, as renamed */
    uint64_t shape;   /* of its event's and its fields' names, as written */
    uint64_t renamed; /* of all of it, as renamed */
};

/* `renamed` is the combination with the names that the schema of its time gave it. */
struct spelling spelling_of(struct text combination, struct text renamed);

static inline bool spelling_is_paired(const struct spelling *a, const struct spelling *b)
{
    return a->event == b->event && (a->shape != b->shape || a->renamed == b->renamed);
}
