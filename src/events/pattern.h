/*
 * Patterns say which lines a funnel or a view stands for, by the lines' own text and with no
 * schema. So they can be stored beside the figures that were counted with them, and be compared
 * with what a later schema asks for.
 *
 * A funnel's pattern is its definition (events/funnel.h) with each name followed by the names that
 * it once had. Among values, "~" stands for a line that lacks the field:
 *
 *     report_loaded/loaded size=unknown/~ > view_opened view/tab=graph/tensors,npe
 *
 * A role's pattern is its event and its field in the same way, and then the field's default if it
 * has one: "view_opened view/tab=graph". The empty pattern matches nothing.
 */
#pragma once

#include <stdio.h>

#include "events/funnel.h"

/* The caller frees it. NULL if memory has run out. */
MUST_CHECK char *pattern_of_funnel(const struct schema *schema, const struct funnel *funnel);

/* Write errors are left on the stream. */
void pattern_write_role(FILE *stream, const struct schema *schema, const struct schema_role *role);

/* The steps that a combination (events/entry.h) passes, with the first step as the lowest bit. */
unsigned pattern_steps_passed(struct text funnel, struct text combination);

/* Whether two patterns are of one funnel, though each may know other names for its parts. */
bool pattern_funnels_are_alike(struct text first, struct text second);

bool pattern_has_event(struct text role, struct text combination);

/* The value that a combination has in the role's field, or the empty text. */
struct text pattern_value(struct text role, struct text combination);
