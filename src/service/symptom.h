/*
 * Whether some kind of failure is still going on. A count over the last minutes would go on
 * accusing a pool that has been cured, and the last outcome alone would miss a fault that hits one
 * request in ten. So a symptom remembers the most successes that have come between two of its
 * failures, and is over once more than twice as many have followed the last one. It is also over
 * after a reload, which may be the cure, and after SYMPTOM_LASTS_MS without a failure.
 *
 * It lives in shared memory. Workers that note failures at once may lose one, which does no harm.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { SYMPTOM_LASTS_MS = 15 * 60000 };

struct symptom {
    atomic_ullong run; /* failures with no success between them; 0 before the first */
    atomic_ullong longest_gap;
    /* The moment of the last failure. */
    atomic_llong at_ms;
    atomic_ullong reloads;
    atomic_ullong successes;
};

struct symptom_moment {
    int64_t now_ms;
    uint64_t reloads;   /* since the pool started */
    uint64_t successes; /* likewise, of the requests that this failure could have hit */
};

void symptom_note(struct symptom *symptom, struct symptom_moment moment);

bool symptom_persists(const struct symptom *symptom, struct symptom_moment moment);

/* Whether it persists, and has let nothing through for longer than chance would explain. */
bool symptom_is_total(const struct symptom *symptom, struct symptom_moment moment);
