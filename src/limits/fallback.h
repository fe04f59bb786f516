/*
 * The limit on batches that one worker keeps for itself while Redis is away. It counts by the
 * second, so it holds over any 60 seconds and refuses for at most a second too long.
 */
#pragma once

#include <stdint.h>

/* Four times the default quota. Past that, the log that has been quiet longest is forgotten. */
enum { FALLBACK_SLOTS = 4096 };

struct fallback {
    struct fallback_slot *slots; /* NULL until the first use */
    int64_t last_use_ms;
};

/* `log` is a hash of the log's ID. Returns 0 if the batch may go in, else the seconds to wait. */
unsigned fallback_use(struct fallback *fallback, uint64_t log, uint64_t limit, int64_t now_ms);

/* Frees the memory once it has not been used for a minute. */
void fallback_expire(struct fallback *fallback, int64_t now_ms);
