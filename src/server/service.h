/* What one worker serves requests with. */
#pragma once

#include "limits/limits.h"
#include "server/shared.h"
#include "session/identity.h"
#include "session/recall.h"
#include "store/root.h"

struct service {
    struct shared *shared;
    struct worker_stats *stats;

    uint64_t config_number;
    struct config *config;
    const struct settings *settings; /* the config's */
    struct schema schema;
    struct limits limits;

    /* As of the start of this group of requests. */
    struct root root;
    int root_error;
    bool disabled;
    struct line_stamp stamp;
    int64_t now_us;

    struct identifier identifier;
    struct recall recall;
};

/* `service` must be zeroed. False if memory ran out. */
MUST_CHECK bool service_start(struct service *service, struct shared *shared, size_t worker);

/* Takes up a config that the master has published since the last call. */
void service_follow_reload(struct service *service);

/* Reads the clocks and looks at the root. Call it after a group's requests have arrived. */
void service_begin_group(struct service *service);

/* Asks Redis now, with a call that changes nothing. */
bool service_redis_is_up(struct service *service);
