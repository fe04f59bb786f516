#include "server/worker.h"

#include <errno.h>
#include <malloc.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <sysexits.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/diag.h"
#include "server/route.h"

enum {
    MAX_CONNECTIONS = 4096,
    TICK_MS = 1000,      /* an idle worker still shows the master that it lives */
    LOCK_RETRY_MS = 1,   /* while a batch waits for a lock */
    STALL_MS = 5000,     /* for a peer to send the rest of a request */
    STOP_QUIET_MS = 100, /* at a stop, for requests that nginx has already sent on their way */
    STOP_MS = 3000,      /* and for all of it */
    /* Each request in a group holds libfcgi's buffers; freeing them must not shrink the heap. */
    HEAP_KEPT_BYTES = 4 * 1024 * 1024,
};

struct connection {
    struct exchange exchange; /* first, so that an exchange leads back to its connection */
    size_t slot;
};

struct worker {
    struct listener *listener;
    int epoll;
    int signals;
    bool accepting;
    int64_t now_ms;
    int64_t swept_at_ms;
    int64_t busy_at_ms;
    int64_t stopping_since_ms; /* 0 while running */

    size_t connection_count;
    size_t active_count;
    struct connection *connections[MAX_CONNECTIONS];
    struct exchange *active[MAX_CONNECTIONS]; /* those with a request that is not answered yet */
    char scratch[FRAME_MAX_BYTES];
    struct service service;
};

static bool watch(const struct worker *worker, int fd, void *subject)
{
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = subject};

    return epoll_ctl(worker->epoll, EPOLL_CTL_ADD, fd, &event) == 0;
}

static void unwatch(const struct worker *worker, int fd)
{
    epoll_ctl(worker->epoll, EPOLL_CTL_DEL, fd, NULL);
}

static void close_connection(struct worker *worker, struct connection *connection, bool dropped)
{
    struct connection *last = worker->connections[--worker->connection_count];

    last->slot = connection->slot;
    worker->connections[last->slot] = last;
    fastcgi_close(&connection->exchange.connection);
    free(connection);
    stats_add(worker->service.stats, COUNTER_DROPPED_CONNECTIONS, dropped);
}

/* Returns 0 or an errno value. */
static int add_connection(struct worker *worker)
{
    if (worker->connection_count == MAX_CONNECTIONS)
        return EMFILE;
    int fd = listener_accept(worker->listener, worker->service.config);
    if (fd < 0)
        return errno;
    struct connection *connection = calloc(1, sizeof *connection);
    if (!connection || !watch(worker, fd, connection)) {
        free(connection);
        close(fd);
        return ENOMEM;
    }
    fastcgi_open(&connection->exchange.connection, fd);
    connection->slot = worker->connection_count++;
    worker->connections[connection->slot] = connection;
    return 0;
}

/* One for each turn, which spreads a burst over the workers. Out of room, wait for the sweep. */
static void accept_one(struct worker *worker)
{
    struct faults *faults = &worker->service.shared->faults;
    int error = add_connection(worker);

    stats_add(worker->service.stats, COUNTER_DROPPED_CONNECTIONS, error == EACCES);
    if (!error)
        faults_end(faults, FAULT_CONNECTIONS);
    if (error != EMFILE && error != ENFILE && error != ENOMEM && error != ENOBUFS)
        return;
    faults_begin(faults, FAULT_CONNECTIONS, strerror(error));
    unwatch(worker, worker->listener->fd);
    worker->accepting = false;
}

static void receive(struct worker *worker, struct connection *connection)
{
    struct exchange *exchange = &connection->exchange;

    if (exchange->stage != STAGE_IDLE) {
        /* The peer has hung up, or spoken out of turn, while its batch waits for a lock. */
        unwatch(worker, exchange->connection.fd);
        exchange->connection.finished = true;
        return;
    }
    enum fastcgi_progress progress =
        fastcgi_receive(&exchange->connection, worker->scratch, BATCH_MAX_BYTES, worker->now_ms);
    if (progress == FASTCGI_REQUEST) {
        route_begin(exchange, clock_now_us());
        worker->active[worker->active_count++] = exchange;
    } else if (progress != FASTCGI_WAITING) {
        close_connection(worker, connection, progress == FASTCGI_BROKEN);
    }
}

static void serve_active(struct worker *worker)
{
    size_t count = worker->active_count;

    for (size_t i = 0; i < count; i++)
        worker->active[i]->connection.retiring = worker->stopping_since_ms > 0;
    for (size_t done = 0; done < count; done += LIMITS_MAX_GROUP)
        route_serve(&worker->service, worker->active + done,
                    count - done < LIMITS_MAX_GROUP ? count - done : LIMITS_MAX_GROUP);
    worker->active_count = 0;
    for (size_t i = 0; i < count; i++) {
        struct exchange *exchange = worker->active[i];
        if (exchange->stage != STAGE_IDLE)
            worker->active[worker->active_count++] = exchange;
        else if (exchange->connection.finished)
            close_connection(worker, (struct connection *)exchange, false);
    }
}

/* Drops stalled peers, and returns how many others are part of the way through a request. */
static size_t sweep(struct worker *worker)
{
    size_t partial = 0;

    for (size_t i = worker->connection_count; i-- > 0;) {
        const struct fastcgi *connection = &worker->connections[i]->exchange.connection;
        if (connection->spool && worker->now_ms - connection->spooled_since_ms >= STALL_MS)
            close_connection(worker, worker->connections[i], true);
        else
            partial += connection->spool != NULL;
    }
    if (!worker->accepting && !worker->stopping_since_ms)
        worker->accepting = watch(worker, worker->listener->fd, worker->listener);
    worker->swept_at_ms = worker->now_ms;
    return partial;
}

/* What is queued on our own socket would be lost. systemd keeps its queue for the next pool. */
static void begin_stop(struct worker *worker)
{
    unwatch(worker, worker->signals);
    unwatch(worker, worker->listener->fd);
    while (!worker->listener->inherited && add_connection(worker) == 0)
        continue;
    close(worker->listener->fd);
    worker->stopping_since_ms = worker->now_ms;
}

static bool has_stopped(struct worker *worker)
{
    if (!worker->stopping_since_ms)
        return false;
    if (worker->connection_count == 0 || worker->now_ms - worker->stopping_since_ms >= STOP_MS)
        return true;
    return worker->now_ms - worker->busy_at_ms >= STOP_QUIET_MS && sweep(worker) == 0;
}

static void take_turn(struct worker *worker)
{
    struct epoll_event events[LIMITS_MAX_GROUP];
    int idle_ms = worker->stopping_since_ms ? STOP_QUIET_MS : TICK_MS;
    int count = epoll_wait(worker->epoll, events, COUNT_OF(events),
                           worker->active_count > 0 ? LOCK_RETRY_MS : idle_ms);

    worker->now_ms = clock_now_ms();
    service_follow_reload(&worker->service);
    for (int i = 0; i < count; i++) {
        void *subject = events[i].data.ptr;
        if (subject == &worker->signals)
            begin_stop(worker);
        else if (subject != worker->listener)
            receive(worker, subject);
        else if (!worker->stopping_since_ms)
            accept_one(worker);
    }
    if (count > 0 || worker->active_count > 0)
        worker->busy_at_ms = worker->now_ms;
    serve_active(worker);
    if (worker->now_ms - worker->swept_at_ms >= TICK_MS)
        sweep(worker);
}

/* Each is a hint, and the worker runs as well without it, if a little slower. */
static void tune_process(void)
{
    mallopt(M_TRIM_THRESHOLD, HEAP_KEPT_BYTES);
    /* libfcgi mixes small blocks with large ones, and each large one would empty the fast bins. */
    mallopt(M_MXFAST, 0);
    /* A worker that wakes then lets nginx finish its turn, and so finds a larger group. */
    if (sched_getscheduler(0) == SCHED_OTHER)
        sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
}

static bool start(struct worker *worker, struct shared *shared, size_t index)
{
    sigset_t stops;

    sigemptyset(&stops);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGQUIT);
    tune_process();
    worker->signals = signalfd(-1, &stops, SFD_CLOEXEC);
    worker->epoll = epoll_create1(EPOLL_CLOEXEC);
    worker->accepting = true;
    return watch(worker, worker->signals, &worker->signals) &&
           watch(worker, worker->listener->fd, worker->listener) && FCGX_Init() == 0 &&
           service_start(&worker->service, shared, index);
}

int worker_run(struct shared *shared, size_t index, struct listener *listener)
{
    /* It lasts as long as the process, as the thread that connects to Redis may. */
    static struct worker worker;

    worker.listener = listener;
    if (!start(&worker, shared, index)) {
        diag_error("a worker cannot start: %s", strerror(errno));
        return EX_OSERR;
    }
    do {
        stats_beat(worker.service.stats);
        take_turn(&worker);
    } while (!has_stopped(&worker));
    return EX_OK;
}
