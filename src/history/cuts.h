/*
 * Where a period may begin. Every date that usagelog shows is at one of these cuts, and between two
 * neighbouring cuts either nobody was active, or at least a threshold of visitors were. So however
 * periods are subtracted from one another, what is left is never about fewer people than that.
 *
 * The days from the first event to the last are divided three times: at Mondays, then each piece
 * at the first of a month, then each piece at every day. A division is left out where it would
 * leave too few visitors on one side. So whole weeks come first, and whole months next.
 *
 * Nobody knows how many different visitors an arbitrary run of days had, since no visitor is kept.
 * The cuts rest on a number that is never too high, and is exact for a day, a week and a month.
 */
#pragma once

#include "tally/tally.h"

struct cuts {
    int first, last; /* the days of the first and last event; DATE_NONE if no date may be shown */
    bool *is_cut;    /* by day, from `first` */
};

/* False if memory has run out. They are to be freed either way. */
MUST_CHECK bool cuts_find(struct cuts *cuts, const struct tally *tally, uint64_t threshold);

/* Whether a period may begin on this day. Any may that is not after `first`, or is after `last`. */
bool cuts_allow(const struct cuts *cuts, int day);

void cuts_free(struct cuts *cuts);
