/*
 * Finds the Redis server that takes our writes: directly, through the Sentinels, or by a cluster's
 * redirections. A route remembers what it finds, such as a cluster's nodes, for the next
 * connection. Connecting blocks for up to a second at each step, so a worker leaves it to
 * redis_dialer.h.
 */
#pragma once

#include "limits/redis_connection.h"
#include "limits/redis_url.h"

enum { REDIS_ROUTE_MAX_NODES = 8 };

struct redis_route {
    const struct redis_script *script;
    struct redis_url url;
    char prefix[SETTINGS_NAME_BYTES];

    SSL_CTX *trust;
    size_t sentinel;        /* the last that answered */
    bool is_cluster;        /* so the keys need their hash tag */
    struct host_port owner; /* the node that had the keys' slot when last heard of, or port 0 */
    struct host_port nodes[REDIS_ROUTE_MAX_NODES]; /* to ask if the owner has gone */
    size_t node_count;
    bool hides_nodes; /* it is a cluster, and would not list them */
};

void redis_route_init(struct redis_route *route, const struct redis_script *script,
                      const struct redis_url *url, const char *prefix);
void redis_route_copy(struct redis_route *copy, const struct redis_route *route);

/* Wipes the password too. */
void redis_route_free(struct redis_route *route);

/* A connection on which the script's trial has just run, or NULL. */
struct redis_connection *redis_route_connect(struct redis_route *route,
                                             struct redis_failure *failure);

/* A connection to one node of the cluster, logged in but not tried, or NULL. */
struct redis_connection *redis_route_connect_to(struct redis_route *route,
                                                const struct host_port *node,
                                                struct redis_failure *failure);
