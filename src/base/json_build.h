/*
 * Building JSON with jansson. NULL stands for "out of memory" and spreads, here as in json_pack,
 * so one check of the finished document covers all its parts.
 */
#pragma once

#include <jansson.h>

/* Takes both, and gives the array back. */
static inline json_t *json_build_append(json_t *array, json_t *item)
{
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}
