#include "base/counters.h"

#include <stdlib.h>

/* A slot holds an entry's index plus one, or 0. At most half of the slots are in use. */
enum { FIRST_SLOT_COUNT = 64 };

static uint32_t *find_slot(const struct counters *table, struct text key)
{
    for (size_t at = (size_t)text_hash(key);; at++) {
        uint32_t *slot = &table->slots[at & (table->slot_count - 1)];
        if (*slot == 0 || text_equals(table->entries[*slot - 1].key, key))
            return slot;
    }
}

static void fill_slots(struct counters *table)
{
    memset(table->slots, 0, table->slot_count * sizeof *table->slots);
    for (size_t i = 0; i < table->length; i++)
        *find_slot(table, table->entries[i].key) = (uint32_t)i + 1;
}

static bool grow(struct counters *table)
{
    size_t slot_count = table->slot_count ? 2 * table->slot_count : FIRST_SLOT_COUNT;
    struct counter *entries = reallocarray(table->entries, slot_count / 2, sizeof *entries);

    if (!entries)
        return false;
    table->entries = entries;
    uint32_t *slots = reallocarray(table->slots, slot_count, sizeof *slots);
    if (!slots)
        return false;
    table->slots = slots;
    table->slot_count = slot_count;
    fill_slots(table);
    return true;
}

static struct counter *insert(struct counters *table, struct text key)
{
    bool has_room = table->entries && table->length < table->slot_count / 2;

    if (table->length == COUNTERS_MAX || (!has_room && !grow(table)))
        return NULL;
    char *copy = calloc(key.length + 1, 1);
    if (!copy)
        return NULL;
    struct counter *counter = &table->entries[table->length];
    *counter = (struct counter){.key = {memcpy(copy, key.data, key.length), key.length}};
    *find_slot(table, key) = (uint32_t)++table->length;
    return counter;
}

struct counter *counters_find(const struct counters *table, struct text key)
{
    uint32_t slot = table->length > 0 ? *find_slot(table, key) : 0;

    return slot ? &table->entries[slot - 1] : NULL;
}

struct counter *counters_add(struct counters *table, struct text key, struct amount amount)
{
    struct counter *counter = counters_find(table, key);

    if (!counter)
        counter = insert(table, key);
    if (counter)
        amount_add(&counter->amount, amount);
    return counter;
}

void counters_free(struct counters *table)
{
    for (size_t i = 0; i < table->length; i++)
        free((char *)table->entries[i].key.data);
    free(table->entries);
    free(table->slots);
    *table = (struct counters){0};
}
