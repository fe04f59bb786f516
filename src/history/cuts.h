/*
 * Where a period may begin. Every date that usagelog shows is at one of these cuts, and between two
 * neighbouring cuts either nobody was active, or enough visitors were: at least a threshold. So
 * however periods are subtracted from one another, what is left is never about fewer people.
 *
 * Nor does a cut tell on which day those who were too few came. Cuts fall where the calendar offers
 * them, and not where the count of visitors happens to become enough:
 *
 *   1. Going forward, a week with too few is joined with those that follow, until they have enough.
 *      Empty weeks before it join too.
 *   2. A week that stands alone is divided in the first of five fixed ways that leaves no part with
 *      too few. A single day may have nobody.
 *   3. Too few at the very end join the last part that has enough, which then runs to Sunday.
 *
 * Nobody knows how many different visitors an arbitrary run of days had, since no visitor is kept.
 * The cuts rest on a number that is never too high, and is exact for a day, a week and a month.
 */
#pragma once

#include "tally/tally.h"

struct cuts {
    int first, last; /* the first and last day that may be shown; DATE_NONE if none may */
    int monday;      /* of the first week */
    bool *is_cut;    /* by day, from that Monday */
};

/* This and the next are false if memory has run out. The cuts are to be freed either way. */
MUST_CHECK bool cuts_find(struct cuts *cuts, const struct tally *tally, uint64_t threshold);

/*
 * The cuts that no later event can move: those of the weeks before the Monday `end`, without the
 * too few at the end of them.
 */
MUST_CHECK bool cuts_find_sealed(struct cuts *cuts, const struct tally *tally, uint64_t threshold,
                                 int end);

/* Whether a period may begin on this day. Any may that is not after `first`, or is after `last`. */
bool cuts_allow(const struct cuts *cuts, int day);

void cuts_free(struct cuts *cuts);
