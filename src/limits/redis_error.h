/* Turns Redis's error replies into values. Other code uses their text only for messages. */
#pragma once

#include "base/address.h"
#include "base/problem.h"
#include "limits/redis_script.h"

struct redis_failure {
    enum redis_fault fault;
    struct problem problem; /* never holds a password */
};

/* For `return REDIS_FAIL(failure, REDIS_FAULT_AWAY, "...")`: sets the failure and is false. */
#define REDIS_FAIL(failure, kind, ...)                                                             \
    ((failure)->fault = (kind), FAIL(&(failure)->problem, __VA_ARGS__))

/* What an error asks of us. All but the first also say that the script has not run. */
enum redis_advice {
    REDIS_ADVICE_NONE,
    REDIS_ADVICE_SEND_SOURCE,
    REDIS_ADVICE_TAG_KEYS,
    REDIS_ADVICE_MOVE,      /* to `node`, for good */
    REDIS_ADVICE_ASK,       /* `node`, this once */
    REDIS_ADVICE_TRY_AGAIN, /* shortly */
};

struct redis_error {
    enum redis_advice advice;
    enum redis_fault fault; /* if the advice is not taken, or does not help */
    struct host_port node;
};

/* `text` is the reply without its '-'. `sender` is the host that it came from. */
struct redis_error redis_error_parse(struct text text, const char *sender);

/* A node as Redis names it. An empty host means the sender's. */
MUST_CHECK bool redis_node_set(struct host_port *node, struct text host, uint64_t port,
                               const char *sender);

bool redis_node_equals(const struct host_port *a, const struct host_port *b);
