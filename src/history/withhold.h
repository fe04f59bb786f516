/*
 * Decides which of the figures that count sessions may be shown. A figure is "rare" if it rests on
 * at least one session but fewer than `min_sessions`, and "common" if it rests on that many or
 * more. Rare figures are withheld. Some common ones are withheld too, so that a reader who
 * subtracts the shown figures from a total never gets a rare one alone. With a `min_sessions` of 1
 * nothing is rare.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/macros.h"

/*
 * Whether to withhold that `reach` of all `sessions` opened a view. It is also withheld if those
 * who did not are rare.
 */
bool withhold_reach(uint64_t reach, uint64_t sessions, uint64_t min_sessions);

/* Whether to withhold `groups[index]`, where the groups divide a total that is shown. */
bool withhold_group(const uint64_t *groups, size_t count, size_t index, uint64_t min_sessions);

enum step_verdict {
    STEP_OMITTED,  /* must look like a step that nobody took */
    STEP_WITHHELD, /* common, and may be named, but without its count */
    STEP_SHOWN,
};

/* Views are numbered from 0. The number after the last is the outside: a visit's start or end. */
struct step {
    size_t from, to;
    uint64_t transitions;
    uint64_t sessions;
    enum step_verdict verdict;
};

/*
 * Gives each step its verdict, and leaves them in the order of their views, which says nothing of
 * their counts. Steps from a view to itself, or from or to the outside, must be among them and are
 * always omitted. False if memory ran out.
 */
MUST_CHECK bool withhold_steps(struct step *steps, size_t count, size_t view_count,
                               uint64_t min_sessions);
