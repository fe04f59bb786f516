/*
 * Shares out a worker's file descriptors. Connections may never take them all, so however many
 * clients connect, the requests that have been read can still open their logs.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/macros.h"

struct descriptors {
    size_t room; /* the most that `connections` and `taken` may add up to */
    size_t connections;
    size_t taken; /* by requests */
};

/* `limit` is the process's, and may change at any time. */
void descriptors_set_limit(struct descriptors *descriptors, size_t limit);

size_t descriptors_max_connections(const struct descriptors *descriptors);
bool descriptors_allow_connection(const struct descriptors *descriptors);

/* Raises a request's share, `*held`, to `count`. False if it must wait for others to end. */
MUST_CHECK bool descriptors_take(struct descriptors *descriptors, size_t *held, size_t count);

void descriptors_give_back(struct descriptors *descriptors, size_t *held);
