/* Fails the running test unless a reading is what the model says. */
#pragma once

#include "history/history.h"
#include "model/model.h"

/* Every figure, for whatever bounds the history has, and then those bounds. */
void compare_history(const struct model *model, const struct history *history);

void compare_paths(const struct model *model, const struct tally *tally);

/* Whether the later of two sealed histories has all of the earlier, unchanged. */
void compare_sealed(const struct history *earlier, const struct history *later);
