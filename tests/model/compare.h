/* Fails the running test unless a reading is what the model says. */
#pragma once

#include "history/history.h"
#include "model/model.h"

/* Checks every figure of each period and cohort, and that each period's dates are allowed. */
void compare_history(const struct model *model, const struct history *history);

void compare_paths(const struct model *model, const struct tally *tally);

/* Checks that the later of two sealed histories has all of the earlier one, unchanged. */
void compare_sealed(const struct history *earlier, const struct history *later);
