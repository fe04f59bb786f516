/* Gives stored names those that the schema's `renamed` says they have today. */
#pragma once

#include "base/buffer.h"
#include "events/schema.h"

/* Room for a step between two views. */
enum { RENAME_VIEWS_MAX_BYTES = 2 * SCHEMA_MAX_VALUE_BYTES + 1 };

/*
 * For a combination, or an event's name. Whatever the schema does not know stays as it is, and the
 * fields keep their order.
 */
void rename_combination(const struct schema *schema, struct text combination,
                        struct buffer *renamed);

/* For a view of the role, or a step between two. */
void rename_views(const struct schema_role *role, struct text views, struct buffer *renamed);
