/*
 * The life of a request, as one state machine. It never blocks, and its only clock is
 * `service->now_us`. It returns what an exchange waits for, and the worker runs it again when that
 * has happened.
 */
#pragma once

#include "service/exchange.h"
#include "service/service.h"

enum {
    STAGES_STALL_MS = 5000,             /* for a peer to send the rest of a request */
    STAGES_QUEUE_MS = 10000,            /* behind the pool's own work; nginx gives up after 15 s */
    STAGES_SLOW_READER_MS = 10 * 60000, /* for a peer to take any more of an answer */
};

enum wait {
    WAIT_NOTHING, /* never a result of stages_run */
    WAIT_READABLE,
    WAIT_WRITABLE,
    WAIT_LIMITS, /* until limits_take gives its admission */
    WAIT_JOB,    /* until jobs_take gives it, or an exchange whose `next_on_job` leads to it */
    WAIT_MOMENT, /* a millisecond or so, to try again */
    WAIT_TURN_END,
    WAIT_FOREVER,
};

/* Takes over `fd`, which must not block. The exchange then waits until that is readable. */
void stages_open(const struct service *service, struct exchange *exchange, int fd);

/* For an exchange whose wait is over: takes it as far as it can go. After WAIT_FOREVER, free it. */
MUST_CHECK enum wait stages_run(struct service *service, struct exchange *exchange);

/* Whether no request, nor part of one, is on the connection. */
bool stages_is_idle(const struct exchange *exchange);

/* Whether the peer has kept a request or an answer unfinished for too long. */
bool stages_has_stalled(const struct exchange *exchange, int64_t now_us);

/* Whether its job has gone on for STAGES_QUEUE_MS. Nothing can end a job early. */
bool stages_is_stuck(const struct exchange *exchange, int64_t now_us);

/* Refuses a request that is in a WAIT_MOMENT, and so has written nothing. Call stages_run next. */
void stages_give_up(struct exchange *exchange);

/* Closes the connection of an exchange that is waiting for its peer. */
void stages_close(struct service *service, struct exchange *exchange);
