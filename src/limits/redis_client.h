/* One connection to the Redis that takes writes, with our script loaded and known to run there. */
#pragma once

#include "limits/redis_url.h"

enum {
    /* The longest wait for the script. It leaves room within the 250 ms that Redis may add. */
    REDIS_CALL_TIMEOUT_MS = 200,
    REDIS_MAX_WORDS = 160,
};

/* The script's keys and then its arguments. */
struct redis_call {
    struct text words[REDIS_MAX_WORDS];
    size_t key_count;
    size_t word_count;
};

enum redis_status {
    REDIS_ANSWERED,
    REDIS_TIMED_OUT,
    REDIS_FAILED, /* at once: the connection is gone, or Redis refused */
};

struct redis_client;

/* Blocks: up to a second for each step, and without a bound to resolve a name. NULL on failure. */
struct redis_client *redis_client_connect(const struct redis_url *url, const char *prefix,
                                          struct problem *problem);

/* Adds the script's answer to `reply`. After any other status the client can only be freed. */
MUST_CHECK enum redis_status redis_client_run(struct redis_client *client,
                                              const struct redis_call *call, int64_t deadline_ms,
                                              struct buffer *reply, struct problem *problem);

void redis_client_free(struct redis_client *client);
