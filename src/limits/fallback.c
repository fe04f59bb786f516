#include "limits/fallback.h"

#include <stdlib.h>

enum {
    SECONDS = 61, /* any 60 seconds lie within 61 whole ones */
    PROBES = 16,
};

struct fallback_slot {
    uint64_t log;
    int64_t second;           /* of the last use */
    uint32_t counts[SECONDS]; /* by second, in a ring */
};

static struct fallback_slot *find_slot(struct fallback_slot *slots, uint64_t log)
{
    struct fallback_slot *quietest = &slots[log % FALLBACK_SLOTS];

    for (uint64_t i = 0; i < PROBES; i++) {
        struct fallback_slot *slot = &slots[(log + i) % FALLBACK_SLOTS];
        if (slot->log == log)
            return slot;
        if (slot->second < quietest->second)
            quietest = slot;
    }
    *quietest = (struct fallback_slot){.log = log};
    return quietest;
}

unsigned fallback_use(struct fallback *fallback, uint64_t log, uint64_t limit, int64_t now_ms)
{
    int64_t second = now_ms / 1000 + SECONDS; /* so that no second in the ring is negative */
    uint64_t used = 0;

    if (!fallback->slots)
        fallback->slots = calloc(FALLBACK_SLOTS, sizeof *fallback->slots);
    if (!fallback->slots)
        return 1;
    fallback->last_use_ms = now_ms;

    struct fallback_slot *slot = find_slot(fallback->slots, log);
    for (int64_t age = 0; age < SECONDS && second - age > slot->second; age++)
        slot->counts[(second - age) % SECONDS] = 0;
    slot->second = second;
    for (int64_t age = 0; age < SECONDS; age++) {
        used += slot->counts[(second - age) % SECONDS];
        if (used >= limit)
            return (unsigned)(SECONDS - age);
    }
    slot->counts[second % SECONDS]++;
    return 0;
}

void fallback_expire(struct fallback *fallback, int64_t now_ms)
{
    if (now_ms - fallback->last_use_ms <= (int64_t)SECONDS * 1000)
        return;
    free(fallback->slots);
    fallback->slots = NULL;
}
