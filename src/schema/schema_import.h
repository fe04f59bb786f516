/* Adds to a schema what the visualizer's page has and it lacks. Nothing is ever removed. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "events/schema.h"

struct schema_import {
    size_t added;
    size_t widening; /* the new values that would leave a local install */
    size_t left_out;
    size_t missing; /* what the schema has and the page lacks */
};

/*
 * Writes `source`, the text that `schema` was parsed from, with the additions put in and every
 * other byte kept, and gives a diagnostic for each difference. `page` is from schema_page_parse,
 * and is changed. The result may pass a bound of the schema, so parse it before using it.
 */
struct schema_import schema_import_print(FILE *out, struct text source, const struct schema *schema,
                                         json_t *page);
