/*
 * What the schema declares, in the form of report/data.h. Each function gives a new reference, or
 * NULL if memory ran out.
 */
#pragma once

#include <jansson.h>

#include "events/schema.h"

MUST_CHECK json_t *declared_fields(const struct schema_event *event);
MUST_CHECK json_t *declared_views(const struct schema_roles *roles);
MUST_CHECK json_t *declared_loads(const struct schema_roles *roles);
MUST_CHECK json_t *declared_funnels(const struct schema *schema);
MUST_CHECK json_t *declared_features(const struct schema *schema);
