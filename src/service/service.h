/* The resources with which one worker serves requests. */
#pragma once

#include "service/descriptors.h"
#include "service/exchange.h"
#include "service/shared.h"
#include "session/day_tracker.h"
#include "store/creation_lock.h"

struct service {
    struct shared *shared;
    struct worker_stats *stats;
    const struct route *routes;

    /* A reload replaces these between two turns, so no exchange may keep a pointer into them. */
    uint64_t config_number;
    struct config *config;
    const struct settings *settings; /* the config's */
    struct schema schema;

    /* The worker sets these for each turn. */
    int64_t now_us;
    bool closes_connections; /* while set, each connection is closed after its next answer */

    /* As of the last service_refresh. */
    struct root root;
    int root_error;
    bool disabled;
    struct line_stamp stamp;

    struct limits limits;
    struct jobs jobs;
    struct descriptors descriptors;
    size_t visitor_jobs; /* those of visitor/me.c that are running */
    struct creation {
        const struct exchange *maker; /* the one exchange that has the lock, or NULL */
        struct creation_lock lock;
        struct root root; /* as it was when the lock was taken, to notice its replacement */
    } creation;
    LIST_HEAD(, exchange) syncs; /* the exchanges that lead a sync, newest first */

    struct identifier identifier;
    struct day_tracker day_tracker;
    char scratch[FRAME_MAX_BYTES];
};

/*
 * `service` must be zeroed but for `routes` and `now_us`, and last as long as the process. Redis's
 * descriptors join `epoll`, with the address of `limits` as their data. False if that all fails.
 */
MUST_CHECK bool service_start(struct service *service, struct shared *shared, size_t worker,
                              int epoll);

/* Takes up a config that the master has published since the last call. */
void service_follow_reload(struct service *service);

/* Reads the time, and checks the root's state. Call it after requests arrive, before they run. */
void service_refresh(struct service *service);

/* Whether the web server says that it expects a hosted pool, and this is a local one. */
bool service_is_in_wrong_mode(const struct service *service, const struct request *request);

/* Opens the exchange's `job_root`. Returns 0 or an errno value. */
MUST_CHECK int service_open_job_root(const struct service *service, struct exchange *exchange);

/* As recount_estimate, for this root and its quota. */
MUST_CHECK bool service_estimate_logs(const struct service *service, uint64_t serial,
                                      uint64_t *logs);

/* Starts a job that counts the logs. It sets the exchange's `counted_logs` or `job_error`. */
void service_count_logs(struct service *service, struct exchange *exchange);
