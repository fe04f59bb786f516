#include "pool/worker.h"

#include <errno.h>
#include <malloc.h>
#include <sched.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <sysexits.h>

#include "base/clock.h"
#include "base/diag.h"
#include "ingest/append.h"
#include "pool/peers.h"
#include "pool/routes.h"

enum {
    MAX_EVENTS = 64,
    TICK_MS = 1000,       /* an idle worker still shows the master that it lives */
    START_MS = 1000,      /* before "ready": for a first count, and for Redis to answer or fail */
    STOP_QUIET_MS = 100,  /* at a stop, for requests that nginx has already sent on their way */
    STOP_QUEUE_MS = 1000, /* at a stop, for requests that are queued; the rest are then refused */
    STOP_MS = 4500,       /* for the whole stop. The master kills a worker after 5 seconds */
    /* Requests allocate and free all the time, and that must not shrink the heap each time. */
    HEAP_KEPT_BYTES = 4 * 1024 * 1024,
};

struct worker {
    int epoll;
    int signals;
    int64_t now_ms;
    int64_t swept_at_ms;
    int64_t busy_at_ms;
    int64_t stopping_since_ms; /* 0 while running */
    struct recount recount;    /* only the first worker counts; the others have no `shared` */
    struct refused_writer refused;
    struct peers peers;
    struct service service;
};

/* What epoll has reported in one turn. */
struct ready {
    bool signal, connection, redis, job;
    struct peer *peers[MAX_EVENTS];
    size_t peer_count;
};

static int timeout_ms(const struct worker *worker)
{
    int64_t now_us = clock_now_us();
    int64_t peers_ms = (peers_deadline_us(&worker->peers) - now_us - 1) / 1000 + 1; /* rounded up */
    int64_t limits_ms = limits_deadline_ms(&worker->service.limits) - now_us / 1000;
    int64_t idle_ms = worker->stopping_since_ms ? STOP_QUIET_MS : TICK_MS;
    int64_t shortest_ms = MIN(MIN(peers_ms, limits_ms), idle_ms);

    return (int)MAX(shortest_ms, 0);
}

/* The only place where a worker waits. */
static void wait_for_events(struct worker *worker, struct ready *ready)
{
    struct epoll_event events[MAX_EVENTS];
    int count = epoll_wait(worker->epoll, events, MAX_EVENTS, timeout_ms(worker));

    worker->service.now_us = clock_now_us();
    worker->now_ms = worker->service.now_us / 1000;
    if (count > 0)
        worker->busy_at_ms = worker->now_ms;
    ready->signal = ready->connection = ready->redis = ready->job = false;
    ready->peer_count = 0;
    for (int i = 0; i < count; i++) {
        void *subject = events[i].data.ptr;
        if (subject == &worker->signals)
            ready->signal = true;
        else if (subject == worker->peers.listener)
            ready->connection = true;
        else if (subject == &worker->service.limits)
            ready->redis = true;
        else if (subject == &worker->service.jobs)
            ready->job = true;
        else
            ready->peers[ready->peer_count++] = subject;
    }
}

static void begin_stop(struct worker *worker)
{
    epoll_ctl(worker->epoll, EPOLL_CTL_DEL, worker->signals, NULL);
    peers_stop(&worker->peers);
    worker->stopping_since_ms = worker->now_ms;
}

static bool has_been_stopping_for(const struct worker *worker, int64_t ms)
{
    return worker->stopping_since_ms && worker->now_ms - worker->stopping_since_ms >= ms;
}

static void wake_decided(struct worker *worker)
{
    for (struct admission *admission; (admission = limits_take(&worker->service.limits));)
        peers_wake(&worker->peers, exchange_of(admission));
}

static void wake_after_jobs(struct worker *worker)
{
    for (struct exchange *exchange, *next; (exchange = jobs_take(&worker->service.jobs));)
        for (; exchange; exchange = next) {
            next = exchange->next_on_job;
            peers_wake(&worker->peers, exchange);
        }
}

static void tick_recount(struct worker *worker)
{
    const struct service *service = &worker->service;

    if (worker->recount.shared && config_uses_redis(service->config))
        recount_tick(&worker->recount, service->settings, clock_now_ms());
}

/*
 * A turn reads the new requests, and writes the batches that Redis has decided since the last turn.
 * Only at its end does it send anything to Redis or nginx. Waking them earlier costs more in
 * switching between processes than it gains.
 */
static void take_turn(struct worker *worker)
{
    struct service *service = &worker->service;
    struct peers *peers = &worker->peers;
    struct ready ready;

    wait_for_events(worker, &ready);
    service_follow_reload(service);
    if (ready.signal)
        begin_stop(worker);
    if (ready.connection)
        peers_accept(peers);
    if (ready.peer_count > 0 || peers_retry_is_due(peers))
        service_refresh(service);

    for (size_t i = 0; i < ready.peer_count; i++)
        peers_serve(peers, ready.peers[i]);
    limits_receive(&service->limits, ready.redis);
    if (ready.job)
        wake_after_jobs(worker);
    wake_decided(worker);
    if (has_been_stopping_for(worker, STOP_QUEUE_MS))
        peers_give_up(peers);
    /* Batches that wait for a log join its next sync, so that new arrivals cannot starve them. */
    if (peers_retry_is_due(peers) || append_is_gathering(service))
        peers_retry(peers);

    append_start_syncs(service);
    limits_send(&service->limits, clock_now_ms());
    peers_answer(peers);
    peers_make_room(peers);
    if (worker->now_ms - worker->swept_at_ms >= TICK_MS) {
        peers_sweep(peers);
        tick_recount(worker);
        cookie_watch_expire(&service->shared->stats.cookies, clock_now_ms());
        refused_writer_tick(&worker->refused, service->settings, worker->now_ms);
        worker->swept_at_ms = worker->now_ms;
    }
}

static bool has_stopped(const struct worker *worker)
{
    if (!worker->stopping_since_ms)
        return false;
    if (TAILQ_EMPTY(&worker->peers.all) || has_been_stopping_for(worker, STOP_MS))
        return true;
    return worker->now_ms - worker->busy_at_ms >= STOP_QUIET_MS && peers_are_idle(&worker->peers);
}

/* Each is a hint, and the worker runs as well without it, if a little slower. */
static void tune_process(void)
{
    mallopt(M_TRIM_THRESHOLD, HEAP_KEPT_BYTES);
    /* libfcgi mixes small blocks with large ones, and each large one would empty the fast bins. */
    mallopt(M_MXFAST, 0);
    mallopt(M_ARENA_MAX, 1); /* threads allocate next to nothing */
    /* With SCHED_BATCH, a waking worker does not preempt nginx, and so finds more requests. */
    if (sched_getscheduler(0) == SCHED_OTHER)
        sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
}

static bool watch(const struct worker *worker, int fd, void *subject)
{
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = subject};

    return epoll_ctl(worker->epoll, EPOLL_CTL_ADD, fd, &event) == 0;
}

static bool start(struct worker *worker, struct shared *shared, size_t index,
                  struct listener *listener)
{
    struct service *service = &worker->service;
    sigset_t stops;

    sigemptyset(&stops);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGQUIT);
    tune_process();
    worker->signals = signalfd(-1, &stops, SFD_CLOEXEC);
    worker->epoll = epoll_create1(EPOLL_CLOEXEC);
    worker->refused.days = &shared->refused;
    service->routes = routes_table;
    service->now_us = clock_now_us();
    return watch(worker, worker->signals, &worker->signals) && fastcgi_init() &&
           peers_start(&worker->peers, service, listener, worker->epoll) &&
           service_start(service, shared, index, worker->epoll) &&
           watch(worker, service->jobs.done_fd, &service->jobs);
}

static bool awaits_redis(const struct service *service)
{
    return config_uses_redis(service->config) &&
           redis_state(service->limits.redis) == REDIS_CONNECTING;
}

int worker_run(struct shared *shared, size_t index, struct listener *listener)
{
    /* It lasts as long as the process, as its threads may. */
    static struct worker worker;
    int64_t started_ms = clock_now_ms();

    if (!start(&worker, shared, index, listener)) {
        diag_error("a worker cannot start: %s", strerror(errno));
        return EX_OSERR;
    }
    worker.recount.shared = index == 0 ? &shared->recount : NULL;
    tick_recount(&worker);
    recount_wait(&worker.recount, START_MS);
    do {
        /* The master says that the pool is ready once each worker has given a heartbeat. */
        if (worker.now_ms - started_ms >= START_MS || !awaits_redis(&worker.service))
            stats_beat(worker.service.stats);
        take_turn(&worker);
    } while (!has_stopped(&worker));
    refused_writer_finish(&worker.refused, worker.service.settings);
    return EX_OK;
}
