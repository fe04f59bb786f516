#include "limits/redis_route.h"

#include <errno.h>
#include <openssl/ssl.h>
#include <sodium.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"

enum {
    STEP_MS = 1000,
    /* For each Sentinel at first, so that the next one can still answer within a call's timeout. */
    FIRST_TRY_MS = 60,
    MAX_REDIRECTIONS = 4,
    MIGRATION_TRIES = 10,
    MIGRATION_PAUSE_MS = 10,
    QUOTED_PASSWORD_BYTES = 4,
    FIRST_NODE = 2, /* in a row of CLUSTER SLOTS, after the range of slots */
};

void redis_route_init(struct redis_route *route, const struct redis_script *script,
                      const struct redis_url *url, const char *prefix)
{
    *route = (struct redis_route){.script = script};
    memcpy(&route->url, url, sizeof *url);
    snprintf(route->prefix, sizeof route->prefix, "%s", prefix);
}

void redis_route_copy(struct redis_route *copy, const struct redis_route *route)
{
    memcpy(copy, route, sizeof *route);
    if (copy->trust)
        SSL_CTX_up_ref(copy->trust);
}

void redis_route_free(struct redis_route *route)
{
    SSL_CTX_free(route->trust);
    sodium_memzero(route, sizeof *route);
}

/* Passes the connection on if `succeeded`, and frees it otherwise. */
static struct redis_connection *keep_if(struct redis_connection *connection, bool succeeded)
{
    if (succeeded)
        return connection;
    redis_connection_free(connection);
    return NULL;
}

static bool start_tls(struct redis_route *route, struct redis_connection *connection,
                      const char *referrer, int64_t timeout_ms, struct redis_failure *failure)
{
    const struct authorities *authorities = &route->url.authorities;

    if (!route->trust)
        route->trust = redis_stream_load_trust(authorities);
    if (redis_stream_start_tls(&connection->stream, route->trust, connection->address.host,
                               referrer, timeout_ms, failure))
        return true;
    if (failure->fault != REDIS_FAULT_UNTRUSTED)
        return false;
    SSL_CTX_free(route->trust); /* a new authority then needs no restart */
    route->trust = NULL;
    if (authorities->file[0] && access(authorities->file, R_OK) != 0)
        problem_locate(&failure->problem, "SSL_CERT_FILE cannot be read (%s)", strerror(errno));
    return false;
}

/* `referrer` is the host in the URL that led to `address`. A Unix socket needs neither. */
static struct redis_connection *reach(struct redis_route *route, const struct host_port *address,
                                      const char *referrer, int64_t timeout_ms,
                                      struct redis_failure *failure)
{
    struct redis_connection *connection = redis_connection_new();

    if (!connection)
        return keep_if(NULL,
                       REDIS_FAIL(failure, REDIS_FAULT_AWAY, "this process is out of memory"));
    connection->address = *address;
    if (address->port == 0)
        return keep_if(connection,
                       redis_stream_open_path(&connection->stream, route->url.name, failure));
    return keep_if(
        connection,
        redis_stream_open(&connection->stream, address, timeout_ms, failure) &&
            (!route->url.uses_tls || start_tls(route, connection, referrer, timeout_ms, failure)));
}

/* Frees the reply. False if it is NULL, or is an error, which goes into `error` and `failure`. */
static bool consume_reply(const struct redis_connection *connection, redisReply *reply,
                          struct redis_error *error, struct redis_failure *failure)
{
    bool succeeded = reply && reply->type != REDIS_REPLY_ERROR;

    *error = (struct redis_error){0};
    if (reply && !succeeded) {
        *error = redis_error_parse(redis_reply_text(reply), connection->address.host);
        failure->fault = error->fault;
        problem_set(&failure->problem, "%s", reply->str);
    }
    freeReplyObject(reply);
    return succeeded;
}

/* Redis quotes the start of each argument of a command that it does not know. */
static bool quotes_password(const struct problem *words, const char *password)
{
    size_t length = strnlen(password, QUOTED_PASSWORD_BYTES);

    return length > 0 && memmem(words->text, strlen(words->text), password, length);
}

static bool log_in(struct redis_connection *connection, const struct redis_url *url,
                   int64_t timeout_ms, struct redis_failure *failure)
{
    struct redis_error error;

    if (!url->user[0] && !url->password[0])
        return true;
    redisReply *reply = url->user[0] ? redis_connection_ask(connection, timeout_ms, failure,
                                                            "AUTH %s %s", url->user, url->password)
                                     : redis_connection_ask(connection, timeout_ms, failure,
                                                            "AUTH %s", url->password);
    if (consume_reply(connection, reply, &error, failure))
        return true;
    if (error.fault != REDIS_FAULT_LOGIN && error.fault != REDIS_FAULT_REFUSED)
        return false; /* it would have said that to any command */
    failure->fault = REDIS_FAULT_LOGIN;
    if (error.fault == REDIS_FAULT_LOGIN || quotes_password(&failure->problem, url->password))
        return FAIL(&failure->problem, "it refuses the user or password in REDIS_URL");
    problem_locate(&failure->problem, "it refuses the login");
    return false;
}

static bool select_database(struct redis_connection *connection, const struct redis_url *url,
                            struct redis_failure *failure)
{
    struct redis_error error;

    if (url->database == 0)
        return true;
    redisReply *reply =
        redis_connection_ask(connection, STEP_MS, failure, "SELECT %d", (int)url->database);
    if (consume_reply(connection, reply, &error, failure))
        return true;
    if (error.fault == REDIS_FAULT_REFUSED)
        failure->fault = REDIS_FAULT_DATABASE;
    return false;
}

static void name_keys(struct redis_connection *connection, const struct redis_route *route,
                      bool is_tagged)
{
    snprintf(connection->key_start, sizeof connection->key_start, "%s%s", route->prefix,
             is_tagged ? route->script->hash_tag : "");
}

static struct redis_connection *reach_and_log_in(struct redis_route *route,
                                                 const struct host_port *address,
                                                 const char *referrer,
                                                 struct redis_failure *failure)
{
    struct redis_connection *connection = reach(route, address, referrer, STEP_MS, failure);

    return keep_if(connection, connection && log_in(connection, &route->url, STEP_MS, failure) &&
                                   select_database(connection, &route->url, failure));
}

/*
 * Runs the trial, which also loads the script. The keys have no hash tag unless the server refuses
 * them without it. Every node of a cluster does that before it redirects, so all workers end up
 * with the same names for the keys.
 */
static bool run_trial(struct redis_route *route, struct redis_connection *connection,
                      struct redis_error *error, struct redis_failure *failure)
{
    const struct redis_script *script = route->script;

    route->is_cluster = false;
    for (int tries = 1;; tries++) {
        name_keys(connection, route, route->is_cluster);
        *error = (struct redis_error){0};
        if (!redis_connection_queue(connection, false, TEXT("EVAL"), script->source,
                                    &script->trial))
            return REDIS_FAIL(failure, REDIS_FAULT_REFUSED, "the script is too long to send");
        redisReply *reply = redis_connection_exchange(connection, SCRIPT_TIMEOUT_MS, failure);
        if (reply && reply->type != REDIS_REPLY_STRING && reply->type != REDIS_REPLY_ERROR) {
            freeReplyObject(reply);
            return REDIS_FAIL(failure, REDIS_FAULT_REFUSED, "its reply makes no sense");
        }
        if (consume_reply(connection, reply, error, failure))
            return true;

        /* ASK is not followed: the trial's keys do not exist, so the other node would refuse it. */
        bool is_migrating =
            error->advice == REDIS_ADVICE_ASK || error->advice == REDIS_ADVICE_TRY_AGAIN;
        if (error->advice == REDIS_ADVICE_TAG_KEYS && !route->is_cluster)
            route->is_cluster = true;
        else if (is_migrating && tries < MIGRATION_TRIES)
            clock_sleep_ms(MIGRATION_PAUSE_MS);
        else
            return is_migrating && REDIS_FAIL(failure, REDIS_FAULT_MIGRATING,
                                              "the keys' slot is between two nodes");
    }
}

static void remember_node(struct redis_route *route, const redisReply *entry, const char *sender)
{
    struct host_port node;

    if (route->node_count == COUNT_OF(route->nodes) || entry->elements < 2 ||
        !redis_node_set(&node, redis_reply_text(entry->element[0]),
                        (uint64_t)entry->element[1]->integer, sender))
        return;
    for (size_t i = 0; i < route->node_count; i++)
        if (redis_node_equals(&node, &route->nodes[i]))
            return;
    route->nodes[route->node_count++] = node;
}

/* A server that refuses to list its nodes still works, for as long as the URL's host does. */
static bool learn_nodes(struct redis_route *route, struct redis_connection *connection,
                        struct redis_failure *failure)
{
    redisReply *map = redis_connection_ask(connection, STEP_MS, failure, "CLUSTER SLOTS");

    if (!map)
        return false;
    route->hides_nodes = route->is_cluster && map->type != REDIS_REPLY_ARRAY;
    if (route->is_cluster || map->type == REDIS_REPLY_ARRAY)
        route->owner = connection->address;
    route->node_count = 0;
    for (size_t row = 0; row < map->elements; row++)
        for (size_t i = FIRST_NODE; i < map->element[row]->elements; i++)
            remember_node(route, map->element[row]->element[i], connection->address.host);
    freeReplyObject(map);
    return true;
}

/* If the prefix has a hash tag of its own, the trial cannot tell a cluster from a single server. */
static bool may_be_cluster(const struct redis_route *route)
{
    return route->is_cluster || strchr(route->prefix, '{');
}

/* Starts at `address`, and goes where a cluster says that the keys are. */
static struct redis_connection *follow(struct redis_route *route, struct host_port address,
                                       const char *referrer, struct redis_failure *failure)
{
    for (int redirections = 0;; redirections++) {
        struct redis_error error = {0};
        struct redis_connection *connection = reach_and_log_in(route, &address, referrer, failure);

        if (connection && run_trial(route, connection, &error, failure)) {
            return keep_if(connection,
                           !may_be_cluster(route) || learn_nodes(route, connection, failure));
        }
        redis_connection_free(connection);
        if (error.advice != REDIS_ADVICE_MOVE || redirections == MAX_REDIRECTIONS)
            break;
        address = error.node;
    }
    if (!redis_node_equals(&address, &route->url.hosts[0]))
        problem_locate(&failure->problem, "%s port %u", address.host, address.port);
    return NULL;
}

/*
 * Tries a node that we remember. Its address may since have passed to an unrelated Redis, so the
 * connection is kept only if it still leads to a cluster.
 */
static struct redis_connection *follow_node(struct redis_route *route, const struct host_port *node)
{
    const struct host_port *seed = &route->url.hosts[0];
    struct redis_failure failure;

    if (node->port == 0 || redis_node_equals(node, seed))
        return NULL;
    struct redis_connection *connection = follow(route, *node, seed->host, &failure);
    return keep_if(connection, may_be_cluster(route));
}

static bool may_affect_only_one_node(enum redis_fault fault)
{
    return fault == REDIS_FAULT_AWAY || fault == REDIS_FAULT_SLOW ||
           fault == REDIS_FAULT_CLUSTER_DOWN;
}

/*
 * Tries the node that last had the keys, then the URL's host, then the cluster's other nodes. The
 * failure that is reported is always that of the attempt from the URL's host.
 */
static struct redis_connection *connect_directly(struct redis_route *route,
                                                 struct redis_failure *failure)
{
    const struct host_port *seed = &route->url.hosts[0];
    struct redis_connection *connection = follow_node(route, &route->owner);

    if (!connection) {
        route->owner.port = 0;
        connection = follow(route, *seed, seed->host, failure);
    }
    for (size_t i = 0;
         !connection && may_affect_only_one_node(failure->fault) && i < route->node_count; i++)
        connection = follow_node(route, &route->nodes[i]);
    return connection;
}

static bool ask_for_master(struct redis_connection *sentinel, const char *name,
                           struct host_port *master, int64_t timeout_ms,
                           struct redis_failure *failure)
{
    struct redis_error error;
    uint64_t port;
    redisReply *reply = redis_connection_ask(sentinel, timeout_ms, failure,
                                             "SENTINEL get-master-addr-by-name %s", name);
    bool is_known = reply && reply->elements == 2 &&
                    text_to_number(redis_reply_text(reply->element[1]), &port) &&
                    redis_node_set(master, redis_reply_text(reply->element[0]), port, "");

    return consume_reply(sentinel, reply, &error, failure) &&
           (is_known ||
            REDIS_FAIL(failure, REDIS_FAULT_NO_MASTER, "it knows no master of that name"));
}

/* A Sentinel gets the credentials only if it asks for them. */
static bool find_master(struct redis_route *route, const struct host_port *address,
                        struct host_port *master, int64_t timeout_ms, struct redis_failure *failure)
{
    const struct redis_url *url = &route->url;
    struct redis_connection *sentinel = reach(route, address, address->host, timeout_ms, failure);
    bool found = sentinel && ask_for_master(sentinel, url->name, master, timeout_ms, failure);

    if (sentinel && !found && failure->fault == REDIS_FAULT_LOGIN)
        found = log_in(sentinel, url, timeout_ms, failure) &&
                ask_for_master(sentinel, url->name, master, timeout_ms, failure);
    redis_connection_free(sentinel);
    if (found)
        return true;
    if (failure->fault == REDIS_FAULT_LOGIN || failure->fault == REDIS_FAULT_DENIED)
        failure->fault = REDIS_FAULT_SENTINEL_LOGIN;
    problem_locate(&failure->problem, "the Sentinel at %s port %u", address->host, address->port);
    return false;
}

struct round {
    bool is_settled[REDIS_URL_MAX_HOSTS]; /* waiting longer for that Sentinel would not help */
    bool has_named_master;                /* if so, the failure to report is that of the master */
};

/* Goes round the Sentinels, from the last that answered. */
static struct redis_connection *go_round(struct redis_route *route, struct round *round,
                                         int64_t timeout_ms, struct redis_failure *failure)
{
    struct redis_connection *connection = NULL;
    size_t first = route->sentinel;

    for (size_t turn = 0; !connection && turn < route->url.host_count; turn++) {
        size_t i = (first + turn) % route->url.host_count;
        const struct host_port *sentinel = &route->url.hosts[i];
        struct redis_failure own;
        struct host_port master;

        if (round->is_settled[i])
            continue;
        bool found = find_master(route, sentinel, &master, timeout_ms, &own);
        round->is_settled[i] = found || own.fault != REDIS_FAULT_SLOW;
        if (found) {
            round->has_named_master = true;
            route->sentinel = i;
            connection = follow(route, master, sentinel->host, failure);
        } else if (!round->has_named_master) {
            *failure = own;
        }
    }
    return connection;
}

static struct redis_connection *connect_through_sentinels(struct redis_route *route,
                                                          struct redis_failure *failure)
{
    struct round round = {0};
    struct redis_connection *connection =
        route->url.host_count > 1 ? go_round(route, &round, FIRST_TRY_MS, failure) : NULL;

    return connection ? connection : go_round(route, &round, STEP_MS, failure);
}

struct redis_connection *redis_route_connect(struct redis_route *route,
                                             struct redis_failure *failure)
{
    return route->url.kind == REDIS_URL_SENTINELS ? connect_through_sentinels(route, failure)
                                                  : connect_directly(route, failure);
}

struct redis_connection *redis_route_connect_to(struct redis_route *route,
                                                const struct host_port *node,
                                                struct redis_failure *failure)
{
    struct redis_connection *connection =
        reach_and_log_in(route, node, route->url.hosts[0].host, failure);

    if (connection)
        name_keys(connection, route, route->is_cluster);
    return connection;
}
