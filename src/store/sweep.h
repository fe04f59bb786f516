/* Clears away the directories of visitors whose log something else has removed. */
#pragma once

#include "store/root.h"

/*
 * Removes those that hold only a log's companions, and the empty ones that are unchanged since
 * `latest`: a writer makes a directory a moment before its log. What it cannot remove is left for
 * next time.
 */
void sweep_directories(const struct root *root, time_t latest);
