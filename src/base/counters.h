/* Counters that are found by a text. They stop at UINT64_MAX and never wrap. */
#pragma once

#include <errno.h>

#include "base/text.h"

enum {
    COUNTERS_MAX = 1100000, /* room for a step between any two of 1,024 views */
    COUNTERS_FULL = E2BIG,  /* the errno value for a table that is full */
};

/* A table uses only the members that make sense for what it counts. */
struct amount {
    uint64_t count;    /* how often it happened */
    uint64_t lines;    /* in how many lines of logs */
    uint64_t sessions; /* in how many logs */
};

struct counter {
    struct text key; /* the table's own copy, followed by a NUL */
    struct amount amount;
};

/* A zeroed table is empty. Entries keep their index, but move when one is added. */
struct counters {
    struct counter *entries;
    size_t length;
    uint32_t *slots;
    size_t slot_count;
};

static inline uint64_t count_sum(uint64_t a, uint64_t b)
{
    return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

static inline void count_up(uint64_t *total, uint64_t more)
{
    *total = count_sum(*total, more);
}

static inline void amount_add(struct amount *total, struct amount more)
{
    count_up(&total->count, more.count);
    count_up(&total->lines, more.lines);
    count_up(&total->sessions, more.sessions);
}

/* NULL if there is none. */
struct counter *counters_find(const struct counters *table, struct text key);

/* Makes the counter if need be. NULL if the table is full or memory has run out. */
MUST_CHECK struct counter *counters_add(struct counters *table, struct text key,
                                        struct amount amount);

/* Leaves an empty table. */
void counters_free(struct counters *table);
