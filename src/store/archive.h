/* A directory outside the root that keeps raw copies of reclaimed logs, without their IDs. */
#pragma once

#include "base/problem.h"
#include "store/log.h"

/* Makes the directory if need be. Returns its descriptor, or -1 and a problem. */
MUST_CHECK int archive_open(const char *path, const struct root *root, struct problem *problem);

/*
 * Stores a taken log durably, with mode 0600. The name is the random part of the taken log's, so
 * doing it again makes no second copy. Returns 0 or an errno value.
 */
MUST_CHECK int archive_add(int archive, const struct root *root, const struct log_place *taken);
