#include "pool/peers.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "service/volume.h"

enum {
    PAUSE_US = 1000,
    MAKE_ROOM_EVERY_US = 10 * 1000,
    /*
     * A request may be on its way as a connection is closed, so it must have been idle this long.
     */
    IDLE_US = 500 * 1000,
    CLOSED_ONE_IN = 8, /* of the connections, each time that room is made */
    CROWD_OVER_US = 2000 * 1000,
    TABLE_SIZE = 2 * FASTCGI_MAX_CONNECTIONS,
};

static void read_limit(struct peers *peers)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        descriptors_set_limit(&peers->service->descriptors, MIN(limit.rlim_cur, INT32_MAX));
}

static bool listen_again(struct peers *peers)
{
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = peers->listener};

    peers->is_listening = epoll_ctl(peers->epoll, EPOLL_CTL_ADD, peers->listener->fd, &event) == 0;
    return peers->is_listening;
}

static void stop_listening(struct peers *peers)
{
    epoll_ctl(peers->epoll, EPOLL_CTL_DEL, peers->listener->fd, NULL);
    peers->is_listening = false;
}

bool peers_start(struct peers *peers, struct service *service, struct listener *listener, int epoll)
{
    *peers = (struct peers){.service = service, .listener = listener, .epoll = epoll};
    TAILQ_INIT(&peers->all);
    STAILQ_INIT(&peers->paused);
    STAILQ_INIT(&peers->answering);
    read_limit(peers);

    /* Grows the kernel's table of descriptors now. Once there are threads, each growth blocks. */
    int high = fcntl(epoll, F_DUPFD_CLOEXEC, (int)MIN(service->descriptors.room, TABLE_SIZE - 1));
    if (high >= 0)
        close(high);
    return listen_again(peers);
}

static bool watch(const struct peers *peers, struct peer *peer, uint32_t events)
{
    int change = !peer->watched ? EPOLL_CTL_ADD : events ? EPOLL_CTL_MOD : EPOLL_CTL_DEL;

    if (events != peer->watched &&
        epoll_ctl(peers->epoll, change, peer->exchange.connection.fd,
                  &(struct epoll_event){.events = events, .data.ptr = peer}) != 0)
        return false;
    peer->watched = events;
    return true;
}

static void forget(struct peers *peers, struct peer *peer)
{
    TAILQ_REMOVE(&peers->all, peer, link);
    peers->service->descriptors.connections--;
    free(peer);
}

static void drop(struct peers *peers, struct peer *peer)
{
    stages_close(peers->service, &peer->exchange);
    forget(peers, peer);
}

static void run(struct peers *peers, struct peer *peer)
{
    peer->wait = stages_run(peers->service, &peer->exchange);
    switch (peer->wait) {
    case WAIT_READABLE:
    case WAIT_WRITABLE:
        if (!watch(peers, peer, peer->wait == WAIT_READABLE ? EPOLLIN : EPOLLOUT))
            drop(peers, peer);
        break;
    case WAIT_MOMENT:
        if (STAILQ_EMPTY(&peers->paused))
            peers->retry_at_us = peers->service->now_us + PAUSE_US;
        STAILQ_INSERT_TAIL(&peers->paused, peer, queue_link);
        break;
    case WAIT_TURN_END:
        STAILQ_INSERT_TAIL(&peers->answering, peer, queue_link);
        break;
    case WAIT_FOREVER:
        forget(peers, peer);
        break;
    default: /* it stays in epoll, which costs nothing unless it sends more or hangs up */
        break;
    }
}

void peers_serve(struct peers *peers, struct peer *peer)
{
    if (peer->wait == WAIT_READABLE || peer->wait == WAIT_WRITABLE)
        run(peers, peer);
    else /* it has hung up or sent more, which is dealt with after its answer */
        watch(peers, peer, 0);
}

void peers_wake(struct peers *peers, struct exchange *exchange)
{
    run(peers, (struct peer *)exchange);
}

bool peers_retry_is_due(const struct peers *peers)
{
    return !STAILQ_EMPTY(&peers->paused) && peers->service->now_us >= peers->retry_at_us;
}

static void run_all(struct peers *peers, struct peer_queue *queue)
{
    struct peer_queue due = STAILQ_HEAD_INITIALIZER(due);

    STAILQ_CONCAT(&due, queue);
    for (struct peer *peer = STAILQ_FIRST(&due), *next; peer; peer = next) {
        next = STAILQ_NEXT(peer, queue_link);
        run(peers, peer);
    }
}

void peers_retry(struct peers *peers)
{
    run_all(peers, &peers->paused);
}

void peers_give_up(struct peers *peers)
{
    struct peer *peer;

    STAILQ_FOREACH(peer, &peers->paused, queue_link)
        stages_give_up(&peer->exchange);
    peers_retry(peers);
}

void peers_answer(struct peers *peers)
{
    run_all(peers, &peers->answering);
}

/* Returns 0 or an errno value. */
static int add_peer(struct peers *peers)
{
    struct service *service = peers->service;
    enum peer_kind peer_kind;

    if (!descriptors_allow_connection(&service->descriptors))
        return EMFILE;
    int fd = listener_accept(peers->listener, service->config, &peer_kind);
    if (fd < 0)
        return errno;
    struct peer *peer = malloc(sizeof *peer);
    if (!peer) {
        close(fd);
        return ENOMEM;
    }
    stages_open(service, &peer->exchange, fd);
    peer->exchange.peer_kind = peer_kind;
    peer->wait = WAIT_READABLE;
    peer->watched = 0;
    TAILQ_INSERT_TAIL(&peers->all, peer, link);
    service->descriptors.connections++;
    if (watch(peers, peer, EPOLLIN))
        return 0;
    drop(peers, peer);
    return ENOMEM;
}

void peers_accept(struct peers *peers)
{
    struct service *service = peers->service;

    if (!peers->is_listening)
        return;
    read_limit(peers);
    int error = add_peer(peers);
    stats_add(service->stats, COUNTER_DROPPED_CONNECTIONS, error == EACCES);
    if (error != EMFILE && error != ENFILE && error != ENOMEM && error != ENOBUFS)
        return;
    faults_begin(&service->shared->faults, FAULT_CONNECTIONS, strerror(error));
    stop_listening(peers);
    peers->crowded_at_us = peers->made_room_at_us = service->now_us;
    service->closes_connections = true;
}

static bool is_readable(int fd)
{
    return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 0) > 0;
}

/* Closes up to `count` idle peers, the oldest connections first. */
static void drop_idle(struct peers *peers, size_t count)
{
    for (struct peer *peer = TAILQ_FIRST(&peers->all), *next; peer && count > 0; peer = next) {
        const struct exchange *exchange = &peer->exchange;

        next = TAILQ_NEXT(peer, link);
        if (stages_is_idle(exchange) &&
            peers->service->now_us - exchange->stage_since_us >= IDLE_US &&
            !is_readable(exchange->connection.fd)) {
            drop(peers, peer);
            count--;
        }
    }
}

/*
 * The system may be out of descriptors though our own count is not, so this runs only now and then.
 */
void peers_make_room(struct peers *peers)
{
    struct service *service = peers->service;

    if (peers->is_listening || peers->is_stopping ||
        service->now_us - peers->made_room_at_us < MAKE_ROOM_EVERY_US)
        return;
    peers->made_room_at_us = service->now_us;
    if (is_readable(peers->listener->fd))
        drop_idle(peers, service->descriptors.connections / CLOSED_ONE_IN + 1);
    service->closes_connections = !listen_again(peers);
}

void peers_sweep(struct peers *peers)
{
    struct service *service = peers->service;
    bool is_stuck = false;

    for (struct peer *peer = TAILQ_FIRST(&peers->all), *next; peer; peer = next) {
        next = TAILQ_NEXT(peer, link);
        is_stuck |= stages_is_stuck(&peer->exchange, service->now_us);
        if (stages_has_stalled(&peer->exchange, service->now_us)) {
            stats_add(service->stats, COUNTER_DROPPED_CONNECTIONS, 1);
            drop(peers, peer);
        }
    }
    volume_note_jobs(service, is_stuck);
    read_limit(peers);
    size_t most = descriptors_max_connections(&service->descriptors);
    if (service->descriptors.connections > most) /* the limit has been lowered */
        drop_idle(peers, service->descriptors.connections - most);
    if (peers->crowded_at_us && service->now_us - peers->crowded_at_us >= CROWD_OVER_US) {
        peers->crowded_at_us = 0;
        faults_end(&service->shared->faults, FAULT_CONNECTIONS);
    }
}

int64_t peers_deadline_us(const struct peers *peers)
{
    if (!STAILQ_EMPTY(&peers->paused))
        return peers->retry_at_us;
    return peers->is_listening || peers->is_stopping ? INT64_MAX
                                                     : peers->made_room_at_us + MAKE_ROOM_EVERY_US;
}

/*
 * Connections that wait on our own socket would be lost, so they are accepted first. Those on
 * systemd's socket stay there for the next pool.
 */
void peers_stop(struct peers *peers)
{
    stop_listening(peers);
    while (!peers->listener->inherited && add_peer(peers) == 0)
        continue;
    close(peers->listener->fd);
    peers->is_stopping = peers->service->closes_connections = true;
}

bool peers_are_idle(const struct peers *peers)
{
    const struct peer *peer;

    TAILQ_FOREACH(peer, &peers->all, link)
        if (!stages_is_idle(&peer->exchange))
            return false;
    return true;
}
