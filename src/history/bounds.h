/*
 * The bounds are the days on which a period may begin. Every date that usagelog shows is at a
 * bound. Between two neighbouring bounds, either nobody was active or "enough" visitors were, which
 * means at least the threshold. So however periods are subtracted from one another, what is left is
 * never about fewer people.
 *
 * Nor does a bound tell on which day a lone visitor came. Bounds fall on fixed days of the week,
 * and not on the day when the count of visitors happens to become enough:
 *
 *   1. Going forward, a week with too few is joined with those that follow, until they have enough.
 *      Empty weeks before it join too.
 *   2. A week that stands alone is divided in the first of five fixed ways that leaves no part with
 *      too few. A single day may have nobody.
 *   3. Too few at the very end join the last part that has enough, which then runs to Sunday.
 *
 * The number of different visitors in an arbitrary run of days is not known, since no visitor is
 * kept. So the rules use an estimate that is never too high, and is exact for a day, a week and a
 * month.
 */
#pragma once

#include "tally/tally.h"

struct bounds {
    int first, last; /* the first and last day that may be shown; DATE_NONE if none may */
    int monday;      /* of the first week */
    bool *is_bound;  /* by day, from that Monday */
};

/* This and the next are false if memory has run out. The bounds are to be freed either way. */
MUST_CHECK bool bounds_find(struct bounds *bounds, const struct tally *tally, uint64_t threshold);

/*
 * Finds only the bounds that no later event can move. It uses the weeks before the Monday `end`,
 * and leaves out any last weeks that do not have enough visitors yet.
 */
MUST_CHECK bool bounds_find_sealed(struct bounds *bounds, const struct tally *tally,
                                   uint64_t threshold, int end);

/* Whether a period may begin on this day. That is always true up to `first`, and after `last`. */
bool bounds_allow(const struct bounds *bounds, int day);

void bounds_free(struct bounds *bounds);
