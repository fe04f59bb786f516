/*
 * A worker's side of the quota and the rates, which limits/protocol.h explains. Nothing here
 * blocks. An admission is one request's question to the limits. Admissions are gathered into calls
 * to Redis, and each comes back from limits_take with a decision: Redis's, or this worker's own
 * while Redis is away. A claim is the question that takes a slot of the quota for a new log.
 */
#pragma once

#include <sys/queue.h>

#include "config/keys.h"
#include "limits/fallback.h"
#include "limits/redis.h"
#include "limits/refusals.h"
#include "store/log_id.h"

/* It must not move between limits_ask and limits_take. */
struct admission {
    struct question question;
    struct decision decision;
    int64_t waited_ms;       /* its total wait for Redis since its last ADMIT_ASK */
    uint64_t refused_claims; /* that of `struct limits`, when this was last decided */
    STAILQ_ENTRY(admission) link;
};

STAILQ_HEAD(admission_queue, admission);

struct limits {
    struct limit_values values;
    unsigned char address_key[KEYS_DERIVED_BYTES];
    struct redis *redis;

    struct admission_queue gathered; /* for the next call */
    size_t gathered_count;
    int64_t gathered_since_ms;
    size_t calls_in_flight;
    struct admission_queue decided;

    /* The call that holds a claim, or NULL. The creation lock allows only one at a time. */
    struct call *claim;
    int64_t claim_due_ms; /* INT64_MAX until it has been sent */
    bool needs_count;     /* Redis is known to have no count of the logs that it could trust */
    /* Counts the claims refused for a reason that may hit other newcomers too. */
    uint64_t refused_claims;

    int64_t reloaded_at_ms;
    struct fallback fallback;
    struct refusals *refusals; /* NULL until the first one */
};

/* Fills in the script of `options`. False if memory ran out. */
MUST_CHECK bool limits_init(struct limits *limits, struct redis_options options);

/* At the start and after each reload. */
void limits_configure(struct limits *limits, const struct settings *settings,
                      const struct keys *keys, const struct redis_url *url, int64_t now_ms);

/* Readies an admission for a request about this log. */
void limits_begin(struct admission *admission, const struct log_id *id);

/* Needed before any question about a new log. `address` is REMOTE_ADDR. */
void limits_set_address(const struct limits *limits, struct admission *admission,
                        struct text address);

/* True, with the decision set, if Redis has refused this log and its wait is not over. */
bool limits_still_refuse(const struct limits *limits, struct admission *admission, int64_t now_ms);

/* Whether a claim has been refused since this admission was told that it might make a log. */
bool limits_claim_refused_since(const struct limits *limits, const struct admission *admission);

void limits_ask(struct limits *limits, struct admission *admission, enum admission_kind kind,
                int64_t now_ms);

/* Sends the calls that are due. */
void limits_send(struct limits *limits, int64_t now_ms);

/* `is_ready` is whether epoll has reported Redis's descriptor. */
void limits_receive(struct limits *limits, bool is_ready);

/* An admission that has been decided, or NULL. */
struct admission *limits_take(struct limits *limits);

/* The latest time for limits_send, limits_receive and limits_take. INT64_MAX if nothing is due. */
int64_t limits_deadline_ms(const struct limits *limits);
