/* What changes between two schemas, and what that means for old logs and for the export. */
#pragma once

#include <stdio.h>

#include "events/schema.h"

struct schema_diff {
    size_t changes;
    size_t breaking; /* of those, the ones that drop or change the counts of old lines */
    size_t widening; /* and the ones that let more leave a local install */
};

/* Prints a line for each change. It ignores changes to descriptions and to the order of things. */
struct schema_diff schema_diff_print(FILE *out, const struct schema *older,
                                     const struct schema *newer);
