/*
 * Brings figures up to date with the schema's `renamed`. The ledger keeps whatever names were in
 * use when a log was reclaimed, and only a reading changes them, so a wrong rename can be undone.
 */
#pragma once

#include "events/schema.h"
#include "figures/figures.h"

/* False if memory has run out, which leaves the figures fit only to be freed. */
MUST_CHECK bool rename_figures(struct figures *figures, const struct schema *schema);
