/* Finds the notes of a history. */
#pragma once

#include "history/history.h"

/* For a history that has its periods. A sealed one gets no number that is not in them. */
void notes_add(struct history *history, const struct tally *tally, const struct cuts *cuts);
