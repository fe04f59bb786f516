/* What the readers of a schema file's parts share. */
#pragma once

#include <jansson.h>

#include "base/problem.h"
#include "base/text.h"

#define SCHEMA_JSON_NAME_RULE "a name must match [a-z][a-z0-9_]* and have at most 64 bytes"

/* For `return check(...) || schema_json_at(problem, key)`: adds the place and is false. */
static inline bool schema_json_at(struct problem *problem, const char *place)
{
    problem_locate(problem, "%.80s", place);
    return false;
}

/*
 * Checks that `object` has only the keys in a comma-separated list. Any other key is refused, since
 * ignoring a misspelled "local_only" or "retired" would record too much.
 */
MUST_CHECK bool schema_json_check_object(json_t *object, const char *known_keys,
                                         struct problem *problem);

/* Empty if the member is absent or no string. */
struct text schema_json_text(const json_t *object, const char *key);
