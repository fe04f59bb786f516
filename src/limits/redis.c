/*
 * A call is WAITING, then SENT on a channel, and then DONE, or WAITING again if its reply says so
 * or its channel is lost. There are two channels: `home`, to the server that has our keys, and,
 * while a cluster moves their slot, `detour`, to the node that is taking it over.
 *
 * After any error that it cannot handle, the link makes a new connection. That finds the new master
 * after a failover. If Redis still cannot be used, the trial call on that connection says why.
 */
#include "limits/redis.h"

#include <errno.h>
#include <nettle/sha1.h>
#include <sodium.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/clock.h"
#include "limits/redis_dialer.h"

enum {
    SHORTEST_PAUSE_MS = 25, /* between attempts to connect, so that no server can make us spin */
    LONGEST_PAUSE_MS = 1000,
    RETRY_PAUSE_MS = 10, /* after TRYAGAIN */
    LAST_RETRY_MS = 50,  /* before the call's deadline */
    HELD_UP_MS = 30,     /* if we notice a deadline later than this, this process was held up */
};

struct channel {
    struct redis_connection *connection;
    struct script_call *first_sent, *last_sent;
    bool is_retired;      /* it takes no more calls, but the replies that it owes are still read */
    bool is_blocked;      /* its socket is full */
    bool has_read_asking; /* the reply to the ASKING before first_sent */
};

struct redis {
    struct redis_options options;
    char script_hash[2 * SHA1_DIGEST_SIZE + 1];
    struct redis_route route;
    enum redis_fault fault; /* why Redis is away */

    struct script_call *first, *last;
    struct channel home, detour;
    struct host_port detour_node;

    struct redis_dialer *dialer;
    struct channel *dialing_for;
    int64_t next_dial_ms;
    int64_t pause_ms;
};

static bool watch(const struct redis *redis, int operation, int fd, uint32_t events)
{
    struct epoll_event event = {.events = events, .data = redis->options.epoll_data};

    return epoll_ctl(redis->options.epoll_fd, operation, fd, &event) == 0;
}

static bool is_usable(const struct channel *channel)
{
    return channel->connection && !channel->is_retired;
}

static void stop_dialing(struct redis *redis)
{
    if (!redis->dialer)
        return;
    watch(redis, EPOLL_CTL_DEL, redis_dialer_fd(redis->dialer), 0);
    redis_dialer_release(redis->dialer);
    redis->dialer = NULL;
    redis->dialing_for = NULL;
}

static void disconnect(struct redis *redis, struct channel *channel)
{
    if (channel->connection)
        watch(redis, EPOLL_CTL_DEL, channel->connection->stream.fd, 0);
    redis_connection_free(channel->connection);
    *channel = (struct channel){0};
}

/* Its unanswered calls go back to waiting. Returns whether one of them has now failed twice. */
static bool close_channel(struct redis *redis, struct channel *channel)
{
    bool has_failed_twice = false;

    for (struct script_call *call = channel->first_sent; call; call = call->progress.next_sent) {
        has_failed_twice |= call->progress.has_failed_once;
        call->progress.has_failed_once = true;
        call->progress.stage = CALL_WAITING;
    }
    disconnect(redis, channel);
    return has_failed_twice;
}

static void end_detour(struct redis *redis)
{
    if (redis->dialing_for == &redis->detour)
        stop_dialing(redis);
    close_channel(redis, &redis->detour);
    for (struct script_call *call = redis->first; call; call = call->progress.next)
        call->progress.is_asking = false;
}

/* Ends every call. An attempt to connect that is under way goes on. */
static void mark_as_away(struct redis *redis, enum redis_fault fault, const char *cause)
{
    end_detour(redis);
    close_channel(redis, &redis->home);
    for (struct script_call *call = redis->first; call; call = call->progress.next) {
        if (call->progress.stage != CALL_DONE)
            call->fault = fault;
        call->progress.stage = CALL_DONE;
    }
    if (!redis->fault)
        redis->options.listener(redis->options.context, cause);
    redis->fault = fault;
}

static void lose_channel(struct redis *redis, struct channel *channel,
                         const struct redis_failure *failure)
{
    if (close_channel(redis, channel))
        mark_as_away(redis, failure->fault, failure->problem.text);
}

/* Connecting */

static void fail_to_connect(struct redis *redis, enum redis_fault fault, const char *cause)
{
    redis->pause_ms = MIN(2 * redis->pause_ms, LONGEST_PAUSE_MS);
    redis->next_dial_ms = clock_now_ms() + redis->pause_ms;
    mark_as_away(redis, fault, cause);
}

static void start_dialing(struct redis *redis, struct channel *channel)
{
    stop_dialing(redis);
    redis->dialer =
        redis_dialer_start(&redis->route, channel == &redis->detour ? &redis->detour_node : NULL);
    if (redis->dialer && watch(redis, EPOLL_CTL_ADD, redis_dialer_fd(redis->dialer), EPOLLIN)) {
        redis->dialing_for = channel;
        return;
    }
    const char *cause = strerror(errno);
    stop_dialing(redis);
    fail_to_connect(redis, REDIS_FAULT_AWAY, cause);
}

static void finish_dialing(struct redis *redis)
{
    struct redis_failure failure;
    struct channel *channel = redis->dialing_for;
    struct redis_connection *connection =
        redis_dialer_collect(redis->dialer, &redis->route, &failure);

    stop_dialing(redis);
    if (!connection) {
        fail_to_connect(redis, failure.fault, failure.problem.text);
        return;
    }
    close_channel(redis, channel);
    channel->connection = connection;
    if (!watch(redis, EPOLL_CTL_ADD, connection->stream.fd, EPOLLIN)) {
        fail_to_connect(redis, REDIS_FAULT_AWAY, strerror(errno));
    } else if (channel == &redis->home) {
        end_detour(redis);
        redis->fault = REDIS_FAULT_NONE;
        redis->pause_ms = SHORTEST_PAUSE_MS;
        redis->next_dial_ms = clock_now_ms() + redis->pause_ms;
        redis->options.listener(redis->options.context, NULL);
    }
}

static bool must_dial_home(const struct redis *redis)
{
    return redis->route.script && !is_usable(&redis->home) && redis->dialing_for != &redis->home;
}

/* Sending */

static struct channel *channel_of(struct redis *redis, const struct script_call *call)
{
    return call->progress.is_asking ? &redis->detour : &redis->home;
}

static bool has_room(const struct channel *channel)
{
    return is_usable(channel) && !channel->is_blocked;
}

static void queue_call(struct redis *redis, struct channel *channel, struct script_call *call)
{
    struct call_progress *progress = &call->progress;
    struct text hash = {redis->script_hash, sizeof redis->script_hash - 1};

    if (redis_connection_queue(channel->connection, progress->is_asking,
                               progress->needs_source ? TEXT("EVAL") : TEXT("EVALSHA"),
                               progress->needs_source ? redis->options.script->source : hash,
                               &call->words)) {
        progress->stage = CALL_SENT;
        progress->next_sent = NULL;
        *(channel->first_sent ? &channel->last_sent->progress.next_sent : &channel->first_sent) =
            call;
        channel->last_sent = call;
    } else if (channel->connection->output.length == 0) { /* it will never fit */
        progress->stage = CALL_DONE;
        call->fault = REDIS_FAULT_REFUSED;
    }
}

static void flush(struct redis *redis, struct channel *channel)
{
    struct redis_connection *connection = channel->connection;
    struct redis_failure failure;

    if (!connection || connection->output.length == 0)
        return;
    if (!redis_connection_flush(connection, &failure)) {
        lose_channel(redis, channel, &failure);
    } else if (channel->is_blocked != (connection->output.length > 0)) {
        channel->is_blocked = !channel->is_blocked;
        watch(redis, EPOLL_CTL_MOD, connection->stream.fd,
              channel->is_blocked ? EPOLLIN | EPOLLOUT : EPOLLIN);
    }
}

/* After the write, so that no time in which this process was held up counts against Redis. */
static void start_clocks(struct redis *redis)
{
    int64_t now_ms = 0;

    for (struct script_call *call = redis->first; call; call = call->progress.next) {
        if (call->progress.deadline_ms != 0)
            continue;
        now_ms = now_ms ? now_ms : clock_now_ms();
        call->progress.deadline_ms =
            now_ms + (call->timeout_ms ? call->timeout_ms : SCRIPT_TIMEOUT_MS);
    }
}

void redis_send(struct redis *redis)
{
    bool needs_detour = false;

    for (struct script_call *call = redis->first; call; call = call->progress.next) {
        const struct call_progress *progress = &call->progress;
        struct channel *channel = channel_of(redis, call);

        if (progress->stage != CALL_WAITING)
            continue;
        needs_detour |= progress->is_asking;
        if (has_room(channel) &&
            (progress->not_before_ms == 0 || progress->not_before_ms <= clock_now_ms()))
            queue_call(redis, channel, call);
    }
    flush(redis, &redis->home);
    flush(redis, &redis->detour);
    if (must_dial_home(redis) && redis->next_dial_ms <= clock_now_ms())
        start_dialing(redis, &redis->home);
    else if (needs_detour && is_usable(&redis->home) && !redis->detour.connection && !redis->dialer)
        start_dialing(redis, &redis->detour);
    start_clocks(redis);
}

/* Receiving */

static void take_detour(struct redis *redis, struct script_call *call, const struct host_port *node)
{
    if (!redis_node_equals(node, &redis->detour_node))
        end_detour(redis);
    redis->detour_node = *node;
    call->progress.is_asking = true;
}

/*
 * Redis's error is cut at its first quote, since what it quotes may be a key with an address's
 * hash.
 */
static void fail_for_error(struct redis *redis, enum redis_fault fault, struct text words)
{
    struct problem cause;
    size_t length = MIN(strcspn(words.data, "'`"), words.length);

    problem_set(&cause, "%.*s", (int)length, words.data);
    mark_as_away(redis, fault, cause.text);
}

/* The call waits again, unless this ends it. */
static void handle_error(struct redis *redis, struct channel *channel, struct script_call *call,
                         struct text words)
{
    struct redis_error error = redis_error_parse(words, channel->connection->address.host);
    struct call_progress *progress = &call->progress;
    int64_t now_ms = clock_now_ms();

    /* A retired channel may lead to the Redis of an earlier URL, whose nodes are not ours. */
    bool is_current = is_usable(&redis->home);

    progress->stage = CALL_WAITING;
    if (error.advice == REDIS_ADVICE_SEND_SOURCE && !progress->needs_source) {
        progress->needs_source = true;
    } else if (error.advice == REDIS_ADVICE_MOVE) {
        if (is_current)
            redis->route.owner = error.node;
        progress->is_asking = false;
        redis->home.is_retired = true;
    } else if (error.advice == REDIS_ADVICE_ASK && !progress->is_asking) {
        if (is_current)
            take_detour(redis, call, &error.node);
    } else if (error.advice == REDIS_ADVICE_ASK || error.advice == REDIS_ADVICE_TRY_AGAIN) {
        progress->is_asking = false;
        progress->not_before_ms = now_ms + RETRY_PAUSE_MS;
        if (progress->deadline_ms - now_ms < LAST_RETRY_MS)
            mark_as_away(redis, error.fault, "the keys' slot is between two nodes");
    } else {
        progress->is_asking = false;
        redis->home.is_retired = true;
        if (progress->has_failed_once)
            fail_for_error(redis, error.fault, words);
        progress->has_failed_once = true;
    }
}

static void handle_reply(struct redis *redis, struct channel *channel, const redisReply *reply)
{
    struct script_call *call = channel->first_sent;

    if (!call) {
        close_channel(redis, channel); /* its replies can no longer be matched to calls */
        return;
    }
    channel->has_read_asking = channel == &redis->detour && !channel->has_read_asking;
    if (channel->has_read_asking)
        return;
    channel->first_sent = call->progress.next_sent;
    if (reply->type == REDIS_REPLY_ERROR) {
        handle_error(redis, channel, call, redis_reply_text(reply));
        return;
    }
    buffer_add(&call->reply, redis_reply_text(reply));
    if (reply->type == REDIS_REPLY_STRING && !call->reply.overflowed)
        call->progress.stage = CALL_DONE;
    else
        mark_as_away(redis, REDIS_FAULT_REFUSED, "its reply makes no sense");
}

static void read_replies(struct redis *redis, struct channel *channel)
{
    struct redis_failure failure;
    redisReply *reply;

    if (!channel->connection)
        return;
    bool is_sound = redis_connection_fill(channel->connection, &failure);
    while (channel->connection) {
        is_sound = redis_connection_take(channel->connection, &reply, &failure) && is_sound;
        if (!reply)
            break;
        handle_reply(redis, channel, reply);
        freeReplyObject(reply);
    }
    if (!is_sound)
        lose_channel(redis, channel, &failure);
}

static bool is_overdue(const struct script_call *call, int64_t now_ms)
{
    return call->progress.stage != CALL_DONE && call->progress.deadline_ms != 0 &&
           call->progress.deadline_ms <= now_ms;
}

static struct script_call *find_overdue(const struct redis *redis, int64_t now_ms)
{
    struct script_call *call = redis->first;

    while (call && !is_overdue(call, now_ms))
        call = call->progress.next;
    return call;
}

/* A call that is late only because this process was held up gets one more timeout. */
static void end_overdue_calls(struct redis *redis, int64_t now_ms)
{
    for (struct script_call *call; (call = find_overdue(redis, now_ms));) {
        struct call_progress *progress = &call->progress;

        if (progress->stage == CALL_SENT) {
            mark_as_away(redis, REDIS_FAULT_SLOW, "it does not answer in time");
        } else if (redis->dialer || progress->got_more_time ||
                   now_ms - progress->deadline_ms <= HELD_UP_MS) {
            mark_as_away(redis, REDIS_FAULT_SLOW, "it does not take a connection in time");
        } else {
            progress->got_more_time = true;
            progress->deadline_ms = 0;
        }
    }
}

void redis_receive(struct redis *redis, bool is_ready)
{
    /* Read before the sockets are, so that whatever came before it is seen. */
    int64_t now_ms = redis->first ? clock_now_ms() : 0;

    if (!is_ready && !find_overdue(redis, now_ms))
        return;
    read_replies(redis, &redis->home);
    read_replies(redis, &redis->detour);
    if (redis->dialer && redis_dialer_is_done(redis->dialer))
        finish_dialing(redis);
    end_overdue_calls(redis, now_ms);
}

/* The queue of calls */

bool redis_submit(struct redis *redis, struct script_call *call)
{
    call->reply.length = 0;
    call->reply.overflowed = false;
    call->progress = (struct call_progress){.stage = CALL_WAITING};
    call->fault = redis->fault;
    if (call->fault)
        return false;
    *(redis->first ? &redis->last->progress.next : &redis->first) = call;
    redis->last = call;
    return true;
}

struct script_call *redis_take(struct redis *redis)
{
    struct script_call *call = redis->first;

    if (!call || call->progress.stage != CALL_DONE)
        return NULL;
    redis->first = call->progress.next;
    return call;
}

int64_t redis_deadline_ms(const struct redis *redis)
{
    int64_t deadline_ms = must_dial_home(redis) ? redis->next_dial_ms : INT64_MAX;

    if (redis->first && redis->first->progress.stage == CALL_DONE)
        return 0;
    for (const struct script_call *call = redis->first; call; call = call->progress.next) {
        const struct call_progress *progress = &call->progress;

        if (progress->stage != CALL_DONE)
            deadline_ms = MIN(deadline_ms, progress->deadline_ms);
        if (progress->stage == CALL_WAITING &&
            has_room(progress->is_asking ? &redis->detour : &redis->home))
            deadline_ms = MIN(deadline_ms, progress->not_before_ms);
    }
    return deadline_ms;
}

/* The link itself */

enum redis_state redis_state(const struct redis *redis)
{
    if (redis->fault)
        return REDIS_AWAY;
    return is_usable(&redis->home) ? REDIS_UP : REDIS_CONNECTING;
}

void redis_configure(struct redis *redis, const struct redis_url *url, const char *prefix)
{
    if (redis->route.script && sodium_memcmp(&redis->route.url, url, sizeof *url) == 0 &&
        strcmp(redis->route.prefix, prefix) == 0)
        return;
    redis_route_free(&redis->route);
    redis_route_init(&redis->route, redis->options.script, url, prefix);
    end_detour(redis);
    redis->home.is_retired = true;
    redis->fault = REDIS_FAULT_NONE;
    redis->pause_ms = SHORTEST_PAUSE_MS;
    start_dialing(redis, &redis->home);
}

struct redis *redis_new(const struct redis_options *options)
{
    struct redis *redis = calloc(1, sizeof *redis);
    struct text source = options->script->source;
    struct sha1_ctx context;
    uint8_t hash[SHA1_DIGEST_SIZE];

    if (!redis)
        return NULL;
    redis->options = *options;
    sha1_init(&context);
    sha1_update(&context, source.length, (const uint8_t *)source.data);
    sha1_digest(&context, sizeof hash, hash);
    sodium_bin2hex(redis->script_hash, sizeof redis->script_hash, hash, sizeof hash);
    return redis;
}

void redis_free(struct redis *redis)
{
    if (!redis)
        return;
    stop_dialing(redis);
    disconnect(redis, &redis->home);
    disconnect(redis, &redis->detour);
    redis_route_free(&redis->route);
    free(redis);
}
