/* Finds the cohorts of a history. */
#pragma once

#include "history/history.h"

/* `bounds->first` must be a day. False if memory has run out. */
MUST_CHECK bool cohorts_add(struct history *history, const struct tally *tally,
                            const struct bounds *bounds);
