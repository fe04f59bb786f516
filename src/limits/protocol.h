/*
 * How the limits are decided: what a worker asks of Redis, and what limits/admit.lua answers. The
 * lists below are the only declaration of it. The script gets their names as constants.
 *
 * RATES. Each has a window in Redis: a list of the times at which it was used. One call decides a
 * whole group of admissions, atomically and on Redis's clock.
 *
 * THE QUOTA. The disk is the truth, and Redis keeps a count of it for a few seconds. A log is made
 * in these steps, which are the stages from FIND to COUNT in pool/stages.c:
 *
 *   1. ADMIT_ASK. If the quota or a rate is known to be used up, that is the answer. So a flood of
 *      newcomers is refused in groups, and does not queue for a lock. VERDICT_NEEDS_COUNT says that
 *      Redis has no count, so step 3 begins with one and saves a call.
 *   2. Take the root's creation lock, which every pool on every host shares, and read its token.
 *   3. ADMIT_CREATE, with that token and a random next one. Redis trusts its count only if it holds
 *      the same token. If not, it says VERDICT_NEEDS_COUNT: count the disk, and repeat this step.
 *   4. On VERDICT_ADMITTED, Redis has added one to its count and holds the next token. Store that
 *      token in the lock's file, then make the log, and then release the lock.
 *
 * No log is made before the file's token has changed, so a count that has missed a log never has
 * the right token. That covers a flush, a stale replica, two masters at once, a call that ran late
 * or twice, and a kill between any two steps: each costs one more count of the disk, and none lets
 * the quota be passed.
 *
 * A large root takes too long to count under the lock. There, step 3 sends an estimate from
 * service/recount.h, and Redis treats that as a count.
 *
 * A CALL. For each admission, the keys are the window of its log and, unless it is ADMIT_BATCH, the
 * windows of its address and its network. The SHARED_KEYS come last. A call in which every
 * admission is ADMIT_BATCH leaves those out, and also the arguments after ARG_MAX_BATCHES. For each
 * admission the reply has four bytes: the verdict, and the milliseconds to wait, big-endian.
 *
 * Pools of different releases can share a Redis, so the keys' names and contents must not change.
 */
#pragma once

#include "limits/redis_script.h"

#define PROTOCOL_KINDS(X)                                                                          \
    X(ADMIT_BATCH)      /* a batch for a log that exists */                                        \
    X(ADMIT_ASK)        /* might a new log be made? Uses nothing */                                \
    X(ADMIT_CREATE)     /* a new log and its first batch; alone in its call */                     \
    X(ADMIT_RECREATE)   /* likewise, for an admitted batch whose log was then removed */           \
    X(ADMIT_CHECK)      /* does all that a new log needs work? Leaves nothing behind */            \
    X(ADMIT_CHECK_RATE) /* likewise, and has the whole site's rate of new logs room? */

#define PROTOCOL_VERDICTS(X)                                                                       \
    X(VERDICT_ADMITTED)                                                                            \
    X(VERDICT_QUOTA_FULL)                                                                          \
    X(VERDICT_CREATION_LIMITED)                                                                    \
    X(VERDICT_RATE_LIMITED)                                                                        \
    X(VERDICT_MAY_CREATE)                                                                          \
    X(VERDICT_NEEDS_COUNT)

#define PROTOCOL_ARGUMENTS(X)                                                                      \
    X(ARG_KINDS) /* a byte for each admission */                                                   \
    X(ARG_MAX_BATCHES)                                                                             \
    X(ARG_MAX_NEW_LOGS)                                                                            \
    X(ARG_MAX_PER_ADDRESS)                                                                         \
    X(ARG_NETWORK_SHARES) /* a byte for each admission: its `network_shares` */                    \
    X(ARG_MAX_LOGS)                                                                                \
    X(ARG_REVISION)                                                                                \
    X(ARG_TOKEN)                                                                                   \
    X(ARG_NEXT_TOKEN)                                                                              \
    X(ARG_COUNTED_LOGS) /* empty unless the disk has just been counted */

#define PROTOCOL_SHARED_KEYS(X)                                                                    \
    X(KEY_NEW_LOGS, "new")                                                                         \
    X(KEY_QUOTA, "quota")                                                                          \
    X(KEY_SCRATCH, "quota:probe") /* exists only within a call */

#define PROTOCOL_ENUMERATOR(name) name,
#define PROTOCOL_KEY_ENUMERATOR(name, text) name,
enum admission_kind { PROTOCOL_KINDS(PROTOCOL_ENUMERATOR) };
enum verdict { PROTOCOL_VERDICTS(PROTOCOL_ENUMERATOR) VERDICT_NO_REDIS /* never the script's */ };
enum { PROTOCOL_ARGUMENTS(PROTOCOL_ENUMERATOR) PROTOCOL_ARGUMENT_COUNT };
enum { PROTOCOL_SHARED_KEYS(PROTOCOL_KEY_ENUMERATOR) PROTOCOL_SHARED_KEY_COUNT };

enum {
    PROTOCOL_MAX_GROUP = 64,
    PROTOCOL_HASH_BYTES = 16,
    PROTOCOL_ANSWER_BYTES = 4,
    PROTOCOL_MAX_WORDS =
        3 * PROTOCOL_MAX_GROUP + PROTOCOL_SHARED_KEY_COUNT + PROTOCOL_ARGUMENT_COUNT,
    PROTOCOL_WORD_BYTES = sizeof "network:" + 1 + 2 * PROTOCOL_HASH_BYTES, /* on average, at most */
};

/* Stands for a log, an address or a network in Redis. */
union window_hash {
    unsigned char bytes[PROTOCOL_HASH_BYTES];
    uint64_t number;
};

struct limit_values {
    uint64_t batches, new_logs, new_logs_per_address, logs;
};

/*
 * What the disk says of the quota. Except for `revision`, it is set only under the creation lock.
 */
struct quota_view {
    uint64_t revision; /* the root's: once it changes, a full quota is counted again */
    uint64_t token;
    uint64_t next_token;
    bool counted;
    uint64_t logs;
};

struct question {
    enum admission_kind kind;
    union window_hash log;
    union window_hash address; /* this and the rest, unless it is ADMIT_BATCH */
    union window_hash network;
    /* The network's limit is this many times an address's; 0 for none. */
    unsigned char network_shares;
    struct quota_view quota;
};

struct decision {
    enum verdict verdict;
    int64_t wait_ms; /* until a rate that refused has room */
};

/* Holds the words of one call. */
struct protocol_call {
    struct text words[PROTOCOL_MAX_WORDS];
    char text[PROTOCOL_MAX_WORDS * PROTOCOL_WORD_BYTES];
};

/* The first call must not race with another. */
const struct redis_script *protocol_script(void);

/* For 1 to PROTOCOL_MAX_GROUP questions. The result points into `call`. */
struct script_words protocol_write(struct protocol_call *call, const struct limit_values *limits,
                                   const struct question *const *questions, size_t count);

/* The decision on question number `index`. VERDICT_NO_REDIS if the reply has none. */
struct decision protocol_read(struct text reply, size_t index);
