/*
 * A field with buckets takes a number and keeps only the range that holds it, since an exact number
 * could identify a workload. The bounds 100 and 300 give the field the values "0-100", "100-300",
 * "300+" and "unknown", in that order. A bound belongs to the bucket above it.
 */
#pragma once

#include "base/problem.h"
#include "events/schema.h"

enum { BUCKETS_MAX_BOUNDS = 32, BUCKETS_MAX_UNIT_BYTES = 32 };

/* The largest whole number that JavaScript holds exactly. */
#define BUCKETS_MAX_BOUND 9007199254740991

struct buckets {
    uint64_t bounds[BUCKETS_MAX_BOUNDS]; /* rising; bounds[i] is where the value i + 1 starts */
    size_t bound_count;
    struct text unit; /* may be empty */
    char names[BUCKETS_MAX_BOUNDS + 1][sizeof "9007199254740990-9007199254740991"];
};

/* Reads `buckets` and `unit` from a field's object, and gives the field its values. */
MUST_CHECK bool buckets_read(struct schema_field *field, const struct json_t *object,
                             struct problem *problem);

/*
 * The value for a decimal number of any size, as in 250, 0.5 or 1e3. NULL if the number is
 * negative, or the text is no number.
 */
const struct schema_value *buckets_find(const struct schema_field *field, struct text number);

/* Whether `text` has the form of a bucket's name, whatever its bounds. */
bool buckets_is_name(struct text text);
