/*
 * A worker's link to Redis. No function here waits: a thread makes each connection, and the rest is
 * driven by the worker's event loop. A turn of that loop is
 *
 *     epoll_wait, until redis_deadline_ms at the latest
 *     redis_receive, and then redis_take until it gives NULL
 *     redis_submit, for each new call
 *     redis_send
 *
 * Every call comes back from redis_take once, in the order of submission, within its timeout.
 * Meanwhile the link loads the script again, follows a cluster's redirections, and repeats the
 * call once on a new connection if the old one fails. So calls may run in another order than they
 * come back in, and a call whose reply was lost may run twice.
 *
 * Once a call has failed, Redis is away: all calls fail at once, until the script's trial has run
 * on a new connection.
 */
#pragma once

#include <sys/epoll.h>

#include "limits/redis_script.h"
#include "limits/redis_url.h"

/* The most descriptors that a link has open at once, counting those for resolving a name. */
enum { REDIS_DESCRIPTORS = 6 };

/* The caller owns it, and must not move or change it from redis_submit until redis_take. */
struct script_call {
    struct script_words words;
    struct buffer reply; /* over the caller's storage. A reply that does not fit is a fault */
    int64_t timeout_ms;  /* from the next redis_send. Only tests set it; 0 is SCRIPT_TIMEOUT_MS */

    enum redis_fault fault; /* the outcome. A call that failed may have run all the same */

    /* The link's own. */
    struct call_progress {
        struct script_call *next;      /* in the order of submission */
        struct script_call *next_sent; /* on the same connection */
        enum { CALL_WAITING, CALL_SENT, CALL_DONE } stage;
        int64_t deadline_ms;
        int64_t not_before_ms;
        bool needs_source;
        bool is_asking;
        bool has_failed_once;
        bool got_more_time;
    } progress;
};

enum redis_state {
    REDIS_CONNECTING, /* and nothing has failed yet, so calls wait for the connection */
    REDIS_UP,
    REDIS_AWAY,
};

/* Told when Redis is lost, with the cause, and of every new connection that works, with NULL. */
typedef void redis_listener(void *context, const char *cause);

struct redis_options {
    const struct redis_script *script; /* borrowed */
    int epoll_fd;                      /* the link adds and removes its own descriptors */
    epoll_data_t epoll_data;           /* the data that each of those has in epoll */
    redis_listener *listener;          /* called only from within these functions */
    void *context;
};

struct redis;

/* NULL if out of memory. Over TLS the process must ignore SIGPIPE. */
struct redis *redis_new(const struct redis_options *options);

/* Forgets the calls that have not been taken. Only tests need it: a worker's link never ends. */
void redis_free(struct redis *redis);

/* Before the first call, and after each reload. Starts to connect unless nothing has changed. */
void redis_configure(struct redis *redis, const struct redis_url *url, const char *prefix);

enum redis_state redis_state(const struct redis *redis);

/* Only queues the call. False if Redis is away: its fault is then set, and it is not queued. */
MUST_CHECK bool redis_submit(struct redis *redis, struct script_call *call);

/* Sends all that is queued, in one write. With nothing to send it makes no system call. */
void redis_send(struct redis *redis);

/*
 * Reads replies and ends the calls that are overdue. `is_ready` is whether epoll reported
 * `epoll_data`. Without that, and before the deadline, it makes no system call.
 */
void redis_receive(struct redis *redis, bool is_ready);

/* The oldest call if it has ended, and otherwise NULL. */
struct script_call *redis_take(struct redis *redis);

/* On clock_now_ms's clock. 0 if there is a call to take or send; INT64_MAX if nothing is due. */
int64_t redis_deadline_ms(const struct redis *redis);
