/*
 * A worker's lasting link to Redis. When the connection is lost a thread makes the next one, so
 * that name resolution, Sentinels and handshakes never hold up a request. A link lives as long as
 * its process.
 */
#pragma once

#include <pthread.h>

#include "config/settings.h"
#include "limits/redis_client.h"

/* Told, from either thread, when Redis is lost (with the cause) and when it is back (NULL). */
typedef void redis_observer(void *context, const char *cause);

struct redis_target {
    struct redis_url url;
    char prefix[SETTINGS_NAME_BYTES];
};

struct redis_link {
    redis_observer *observe;
    void *observer_context;

    /* The worker's own. */
    struct redis_client *client;
    int64_t waited_ms; /* for Redis, by this group of requests */
    int64_t budget_ms;
    int64_t last_wait_end_ms;

    /* Shared with the thread. */
    pthread_mutex_t mutex;
    pthread_cond_t attempted;
    struct redis_target target;
    unsigned target_number;
    struct redis_client *delivered;
    bool connecting;
    bool down; /* an attempt has failed since the link last worked, so waiting is pointless */
};

void redis_link_init(struct redis_link *link, redis_observer *observe, void *context);

/* Starts to connect, unless this is the target already. */
void redis_link_aim(struct redis_link *link, const struct redis_url *url, const char *prefix);

/* The calls from here to the next group share one time budget. */
void redis_link_begin_group(struct redis_link *link, int64_t now_ms);

/* Whether this group has waited so little that the next one would still get a whole budget. */
bool redis_link_has_time(const struct redis_link *link);

/* False if Redis gave no answer in time. The script may have run all the same. */
MUST_CHECK bool redis_link_run(struct redis_link *link, const struct redis_call *call,
                               struct buffer *reply);
