/*
 * The C identifier of each event, field and value: SERVICE_EVENT_FIELD_VALUE, or its start. No two
 * are alike, and none ends in one of the lower-case suffixes that generate/c.c adds.
 */
#pragma once

#include "events/schema.h"

/* The longest spelling of one byte of a value is "_colon_". */
enum { C_NAME_BYTES = 4 * (SCHEMA_MAX_NAME_BYTES + 1) + 7 * SCHEMA_MAX_VALUE_BYTES };

struct c_name {
    char text[C_NAME_BYTES];
};

struct c_names {
    const struct schema *schema;
    struct json_t *shared; /* for each plain spelling, whether two things have it */
};

/* False if memory ran out. Free `names` whatever the result. */
MUST_CHECK bool c_names_init(struct c_names *names, const struct schema *schema);
void c_names_free(struct c_names *names);

/* Names the last of `event`, `field` and `value` that is not NULL, or the service if all are. */
struct c_name c_names_get(const struct c_names *names, const struct schema_event *event,
                          const struct schema_field *field, const struct schema_value *value);

/* The name of a type. Swapping the case, unlike lowering it, keeps names apart. */
struct c_name c_name_swap_case(struct c_name name);
