/* Finds the notes of a history. */
#pragma once

#include "history/history.h"

/*
 * Call it once the history has its periods. The notes of a sealed history give no number that its
 * periods do not.
 */
void notes_add(struct history *history, const struct tally *tally, const struct bounds *bounds);
