/*
 * A worker's connections, called peers: accepting them, running each when its wait is over, and
 * closing them.
 *
 * When a new connection is waiting and there is no descriptor for it, the worker makes room. It
 * closes idle connections, and closes busy ones after their next answer, in a way that costs nginx
 * no request.
 */
#pragma once

#include "pool/listener.h"
#include "pool/stages.h"

struct peer {
    struct exchange exchange; /* first, so that an exchange leads back to its peer */
    enum wait wait;
    uint32_t watched; /* the epoll events, or 0 */
    TAILQ_ENTRY(peer) link;
    STAILQ_ENTRY(peer) queue_link;
};

struct peers {
    struct service *service;
    struct listener *listener;
    int epoll; /* a peer's data there is its address, and the listener's is `listener` */

    TAILQ_HEAD(, peer) all;
    STAILQ_HEAD(peer_queue, peer) paused, answering;
    int64_t retry_at_us;

    bool is_listening;
    bool is_stopping;
    int64_t crowded_at_us; /* when a connection last found no room; 0 some seconds later */
    int64_t made_room_at_us;
};

MUST_CHECK bool peers_start(struct peers *peers, struct service *service, struct listener *listener,
                            int epoll);

/* For a readable listener. Takes one connection a turn, which spreads a burst over the workers. */
void peers_accept(struct peers *peers);

/* For a peer that epoll has reported. This and peers_wake may free that peer, but no other. */
void peers_serve(struct peers *peers, struct peer *peer);

/* For an exchange whose wait for the limits or a job is over. */
void peers_wake(struct peers *peers, struct exchange *exchange);

bool peers_retry_is_due(const struct peers *peers);

/* Runs all that have paused. */
void peers_retry(struct peers *peers);

/* Refuses all that have paused. */
void peers_give_up(struct peers *peers);

/* At the end of each turn, in this order. */
void peers_answer(struct peers *peers);
void peers_make_room(struct peers *peers);

/* About once a second: drops peers that have stalled, and reports jobs that are stuck. */
void peers_sweep(struct peers *peers);

/* When peers_retry or peers_make_room is next due. INT64_MAX if neither is. */
int64_t peers_deadline_us(const struct peers *peers);

/* Takes on no more connections, and ends each of the others with its next answer. */
void peers_stop(struct peers *peers);

bool peers_are_idle(const struct peers *peers);
