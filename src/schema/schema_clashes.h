/* Names that a schema may have, but that mean something else once they are in a metric. */
#pragma once

#include "events/schema.h"

/* Gives a warning for each. */
void schema_clashes_warn(const struct schema *schema);
