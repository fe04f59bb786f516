/* Counters that are found by a text. They stop at UINT64_MAX and never wrap. */
#pragma once

#include "base/text.h"

/* Far past any real vocabulary; it keeps a table of ordinary keys under 10 MiB. */
enum { COUNTERS_MAX = 65536 };

struct counter {
    struct text key;   /* the table's own copy, followed by a NUL */
    uint64_t count;    /* how often it happened */
    uint64_t carriers; /* in how many lines, or sessions */
    int tag;           /* the caller's; 0 at first */
};

/* A zeroed table is empty. Entries keep their index, but move when one is added. */
struct counters {
    struct counter *entries;
    size_t length;
    uint32_t *slots;
    size_t slot_count;
};

static inline void count_up(uint64_t *total, uint64_t more)
{
    if (__builtin_add_overflow(*total, more, total))
        *total = UINT64_MAX;
}

/* NULL if there is none. */
struct counter *counters_find(const struct counters *table, struct text key);

/* Makes the counter if need be. NULL if the table is full or memory has run out. */
MUST_CHECK struct counter *counters_add(struct counters *table, struct text key, uint64_t count,
                                        uint64_t carriers);

MUST_CHECK bool counters_merge(struct counters *table, const struct counters *more);

/* Orders the entries by key, which changes their indexes. */
void counters_sort(struct counters *table);

/* Leaves an empty table. */
void counters_free(struct counters *table);
