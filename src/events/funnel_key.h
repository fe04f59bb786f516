/*
 * The keys under which ledger format 2 stores the count of each step of a funnel. A key is the
 * step's number, a space, and the funnel's definition: "0 a kind=x,y > b".
 */
#pragma once

#include "events/funnel.h"

/* The caller frees the key. NULL if memory has run out. */
MUST_CHECK char *funnel_step_key(const struct funnel *funnel, size_t step);

bool funnel_is_step_key(struct text text);

/*
 * Applies the schema's renames to a key. A key that names something which the schema lacks is
 * copied unchanged. The caller frees the result, which is NULL if memory has run out.
 */
MUST_CHECK char *funnel_rename_key(const struct schema *schema, struct text key);

/* The schema's funnel that has the key's definition, or NULL. `step` gets the key's number. */
const struct funnel *funnel_find_by_key(const struct schema *schema, struct text key, size_t *step);
