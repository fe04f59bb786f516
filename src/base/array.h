/* Arrays that grow at their end. */
#pragma once

#include <stdlib.h>

/*
 * Returns `items`, perhaps moved, with room for one more after the first `length`. If memory has
 * run out it returns NULL, and `items` is as it was.
 */
static inline void *array_make_room(void *items, size_t length, size_t *capacity, size_t item_size)
{
    if (length < *capacity)
        return items;
    void *larger = reallocarray(items, 2 * length + 1, item_size);
    if (larger)
        *capacity = 2 * length + 1;
    return larger;
}
