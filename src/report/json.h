/*
 * Building the report's JSON. NULL stands for "out of memory" and spreads, here as in json_pack,
 * so one check of the finished document covers all its parts.
 */
#pragma once

#include <jansson.h>
#include <stdint.h>

/* Takes both, and gives the array back. */
static inline json_t *report_append(json_t *array, json_t *item)
{
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

/* jansson's integers are signed, so the very largest counts become reals. */
static inline json_t *report_count(uint64_t count)
{
    return count <= INT64_MAX ? json_integer((json_int_t)count) : json_real((double)count);
}
