/* Clears away the directories of visitors whose log something else has removed. */
#pragma once

#include "store/root.h"

/*
 * Removes each directory that has no log but still has a note or a list of batches. An empty one is
 * removed only if it has not changed since `latest`, because a writer makes the directory a moment
 * before the log. What cannot be removed is left for next time.
 */
void sweep_directories(const struct root *root, time_t latest);
