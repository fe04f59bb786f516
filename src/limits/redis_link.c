#include "limits/redis_link.h"

#include <sodium.h>
#include <stdio.h>
#include <sys/param.h>

#include "base/clock.h"

enum {
    FIRST_PAUSE_MS = 50,
    LONGEST_PAUSE_MS = 1000,
    SPARE_MS = 30,
    /* A request can sit out the wait of the group before its own, so two groups share this. */
    TWO_GROUPS_BUDGET_MS = REDIS_CALL_TIMEOUT_MS + SPARE_MS,
};

/* With the mutex held. */
static void set_state(struct redis_link *link, const char *cause)
{
    /* Every success is told, since the worker that told of the loss may have been replaced. */
    if (!cause || !link->down)
        link->observe(link->observer_context, cause);
    link->down = cause != NULL;
    pthread_cond_broadcast(&link->attempted);
}

/* Returns true once a client for the current target has been delivered. */
static bool attempt(struct redis_link *link)
{
    struct problem problem;

    pthread_mutex_lock(&link->mutex);
    struct redis_target target = link->target;
    unsigned number = link->target_number;
    pthread_mutex_unlock(&link->mutex);

    struct redis_client *client = redis_client_connect(&target.url, target.prefix, &problem);
    sodium_memzero(&target, sizeof target);

    pthread_mutex_lock(&link->mutex);
    bool is_current = number == link->target_number;
    if (is_current) {
        link->delivered = client;
        link->connecting = !client;
        set_state(link, client ? NULL : problem.text);
    } else {
        redis_client_free(client);
    }
    pthread_mutex_unlock(&link->mutex);
    return is_current && client;
}

static void *connect_until_done(void *link)
{
    for (int64_t pause_ms = FIRST_PAUSE_MS; !attempt(link);) {
        clock_sleep_ms(pause_ms);
        pause_ms = MIN(2 * pause_ms, LONGEST_PAUSE_MS);
    }
    return NULL;
}

/* With the mutex held. If no thread can be made, the next call tries again. */
static void start_connecting(struct redis_link *link)
{
    pthread_t thread;

    if (link->connecting || link->delivered)
        return;
    link->connecting = pthread_create(&thread, NULL, connect_until_done, link) == 0;
    if (link->connecting)
        pthread_detach(thread);
    else
        set_state(link, "no thread can be made to connect with");
}

void redis_link_init(struct redis_link *link, redis_observer *observe, void *context)
{
    pthread_condattr_t attributes;

    *link = (struct redis_link){.observe = observe, .observer_context = context};
    pthread_mutex_init(&link->mutex, NULL);
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&link->attempted, &attributes);
    pthread_condattr_destroy(&attributes);
}

void redis_link_aim(struct redis_link *link, const struct redis_url *url, const char *prefix)
{
    pthread_mutex_lock(&link->mutex);
    snprintf(link->target.prefix, sizeof link->target.prefix, "%s", prefix);
    if (link->target_number == 0 || sodium_memcmp(&link->target.url, url, sizeof *url) != 0) {
        memcpy(&link->target.url, url, sizeof *url);
        link->target_number++;
        redis_client_free(link->client);
        redis_client_free(link->delivered);
        link->client = link->delivered = NULL;
        start_connecting(link);
    }
    pthread_mutex_unlock(&link->mutex);
}

void redis_link_begin_group(struct redis_link *link, int64_t now_ms)
{
    bool follows_at_once = now_ms - link->last_wait_end_ms < TWO_GROUPS_BUDGET_MS;
    int64_t sat_out_ms = follows_at_once ? MIN(link->waited_ms, REDIS_CALL_TIMEOUT_MS) : 0;

    link->budget_ms = MIN(TWO_GROUPS_BUDGET_MS - sat_out_ms, REDIS_CALL_TIMEOUT_MS);
    link->waited_ms = 0;
}

bool redis_link_has_time(const struct redis_link *link)
{
    return link->waited_ms <= SPARE_MS;
}

/* Waits only for a first attempt, so that an idle connection that Redis closed costs nothing. */
static bool take_client(struct redis_link *link, int64_t deadline_ms)
{
    struct timespec deadline = clock_timespec(deadline_ms);

    pthread_mutex_lock(&link->mutex);
    start_connecting(link);
    while (!link->delivered && !link->down)
        if (pthread_cond_timedwait(&link->attempted, &link->mutex, &deadline) && !link->delivered)
            set_state(link, "it does not take a connection in time");
    link->client = link->delivered;
    link->delivered = NULL;
    pthread_mutex_unlock(&link->mutex);
    return link->client;
}

/* `cause` is NULL if a new connection may well cure the failure. */
static void drop_client(struct redis_link *link, const char *cause)
{
    redis_client_free(link->client);
    link->client = NULL;
    pthread_mutex_lock(&link->mutex);
    if (cause)
        set_state(link, cause);
    start_connecting(link);
    pthread_mutex_unlock(&link->mutex);
}

static bool run_until(struct redis_link *link, const struct redis_call *call, struct buffer *reply,
                      int64_t deadline_ms)
{
    struct problem problem;

    for (bool may_retry = true; link->client || take_client(link, deadline_ms); may_retry = false) {
        enum redis_status status =
            redis_client_run(link->client, call, deadline_ms, reply, &problem);
        if (status == REDIS_ANSWERED)
            return true;
        bool retry = may_retry && status == REDIS_FAILED;
        drop_client(link, retry ? NULL : problem.text);
        if (!retry)
            break;
    }
    return false;
}

bool redis_link_run(struct redis_link *link, const struct redis_call *call, struct buffer *reply)
{
    int64_t start_ms = clock_now_ms();
    int64_t deadline_ms = start_ms + link->budget_ms - link->waited_ms;
    bool answered = start_ms < deadline_ms && run_until(link, call, reply, deadline_ms);

    /* Redis cannot keep us long past the deadline, so such a wait was this process's own. */
    link->last_wait_end_ms = clock_now_ms();
    if (link->last_wait_end_ms <= deadline_ms + SPARE_MS)
        link->waited_ms += link->last_wait_end_ms - start_ms;
    return answered;
}
