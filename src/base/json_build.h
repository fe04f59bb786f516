/*
 * Building JSON with jansson. NULL means that memory ran out. As in json_pack, a NULL part makes
 * the whole result NULL, so one check of the finished document covers all its parts.
 */
#pragma once

#include <jansson.h>

/* Takes over both references. Returns the array, or NULL if either was NULL or memory ran out. */
static inline json_t *json_build_append(json_t *array, json_t *item)
{
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}
