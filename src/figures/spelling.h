/*
 * Several combinations may be one under a schema, through `renamed` or a field's default. Each is
 * then a spelling of it. Their events add up, but their visits do not, as one visit may have
 * several. So whenever a visit has two spellings that are "paired", it is also counted in
 * TABLE_OVERLAPS, and a reading can take the double count off again.
 *
 * Two combinations are paired if the schema that counted them renamed them to the same text. They
 * are also paired if they are of one event and differ in which fields they have, since a later
 * schema may make them one by a default. Of other combinations nothing is known together.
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
