/* The quota and the rates. limits/admit.lua decides them, in one call for a group of requests. */
#pragma once

#include "config/keys.h"
#include "limits/fallback.h"
#include "limits/redis_link.h"
#include "store/log_id.h"

enum { LIMITS_MAX_GROUP = 64 };

/* admit.lua has the same numbers for both enums. */
enum admission_kind {
    ADMIT_BATCH,       /* a batch for a log that exists */
    ADMIT_ASK,         /* might a new log be made? Uses nothing */
    ADMIT_CREATE,      /* a new log and its first batch, under the creation lock */
    ADMIT_CREATE_PAID, /* likewise, for a batch that was admitted before its log was taken away */
};

enum verdict {
    VERDICT_ADMITTED,
    VERDICT_QUOTA_FULL,
    VERDICT_CREATION_LIMITED,
    VERDICT_RATE_LIMITED,
    VERDICT_MAY_CREATE,  /* to ADMIT_ASK */
    VERDICT_NEEDS_COUNT, /* to a creation: count the logs on disk, and ask again */
    VERDICT_NO_REDIS,    /* to anything but ADMIT_BATCH */
};

struct admission {
    enum admission_kind kind;
    const struct log_id *id;
    struct text address; /* REMOTE_ADDR */
    enum verdict verdict;
    unsigned retry_seconds;
};

/* What the disk says of the quota. All but `revision` matter only under the creation lock. */
struct quota_view {
    uint64_t revision;
    uint64_t token;
    uint64_t next_token; /* the caller stores it before it makes the log */
    bool counted;
    uint64_t logs;
};

struct limits {
    const struct settings *settings;
    unsigned char address_key[KEYS_DERIVED_BYTES];
    struct redis_link link;
    struct fallback fallback;
};

void limits_init(struct limits *limits, redis_observer *observe, void *context);

/* At the start and after each reload. `settings` is borrowed. */
void limits_configure(struct limits *limits, const struct settings *settings,
                      const struct keys *keys, const struct redis_url *url);

/* The calls from here to the next group wait for Redis for 200 ms in all. */
void limits_begin_group(struct limits *limits, int64_t now_ms);

/* False once a call that can wait for the next group had better do so. */
bool limits_has_time(const struct limits *limits);

/*
 * Sets the verdict of up to LIMITS_MAX_GROUP admissions; a creation goes alone. Returns whether
 * Redis answered, which with none is a health check.
 */
bool limits_decide(struct limits *limits, struct admission *const *admissions, size_t count,
                   const struct quota_view *quota);
