/*
 * A symptom says whether some kind of failure is still going on. A count over the last minutes
 * would still show a fault after it has been fixed. The last outcome alone would miss a fault that
 * hits one request in ten. So a symptom remembers the longest run of successes between two of its
 * failures, and is over once more than twice as many successes have followed the last failure. It
 * is also over after a reload, which may have fixed it, and after SYMPTOM_LASTS_MS without a
 * failure.
 *
 * It is in shared memory. If two workers note a failure at once, one may be missed, which does no
 * harm.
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
    uint64_t reloads; /* since the pool started */
    /* Since the pool started, among the requests that this failure could have hit. */
    uint64_t successes;
};

void symptom_note(struct symptom *symptom, struct symptom_moment moment);

bool symptom_persists(const struct symptom *symptom, struct symptom_moment moment);

/*
 * Whether it persists, and so many requests in a row have failed that it must be hitting them all.
 */
bool symptom_is_total(const struct symptom *symptom, struct symptom_moment moment);
