#include "service/cookie_watch.h"

#include <sys/param.h>

/*
 * With these scores, an alarm needs at least 50 batches. Over a third of them must come from known
 * addresses, and under a tenth may have an ID.
 */
enum {
    SCORE_FOR_KNOWN_ADDRESS = 2,
    SCORE_FOR_NEW_ADDRESS = -1,
    SCORE_FOR_ID = -20,
    ALARM_SCORE = 100,
    MAX_SCORE = 200, /* six batches with an ID end any alarm */
};

/* The privacy text promises a minute. */
enum { REMEMBERED_SECONDS = 60, TAG_BITS = 8, TAG_MASK = (1 << TAG_BITS) - 1 };

void cookie_watch_init(struct cookie_watch *watch)
{
    crypto_shorthash_keygen(watch->key);
}

/* The difference is right even after the clock has run past the entry's 24 bits. */
static bool is_recent(unsigned entry, int64_t now_ms)
{
    unsigned now = (unsigned)(now_ms / 1000) << TAG_BITS | TAG_MASK;

    return entry != 0 && (now - entry) >> TAG_BITS < REMEMBERED_SECONDS;
}

/* Remembers the address, and says whether it was remembered already. */
static bool is_known_address(struct cookie_watch *watch, struct text address, int64_t now_ms)
{
    uint64_t hash;

    crypto_shorthash((unsigned char *)&hash, (const unsigned char *)address.data, address.length,
                     watch->key);
    unsigned entry = (unsigned)(now_ms / 1000) << TAG_BITS | (hash & TAG_MASK);
    unsigned previous =
        atomic_exchange(&watch->addresses[(hash >> TAG_BITS) % COOKIE_WATCH_ADDRESSES], entry);
    return (previous & TAG_MASK) == (entry & TAG_MASK) && is_recent(previous, now_ms);
}

void cookie_watch_note(struct cookie_watch *watch, bool had_id, struct text address, int64_t now_ms)
{
    int change = had_id                                     ? SCORE_FOR_ID
                 : is_known_address(watch, address, now_ms) ? SCORE_FOR_KNOWN_ADDRESS
                                                            : SCORE_FOR_NEW_ADDRESS;
    int score = atomic_load_explicit(&watch->score, memory_order_relaxed);

    if (score > 0 || change > 0) /* on a healthy site the score stays 0, and no worker writes it */
        atomic_store(&watch->score, MIN(MAX(score + change, 0), MAX_SCORE));
}

void cookie_watch_expire(struct cookie_watch *watch, int64_t now_ms)
{
    for (size_t i = 0; i < COOKIE_WATCH_ADDRESSES; i++) {
        unsigned entry = atomic_load_explicit(&watch->addresses[i], memory_order_relaxed);
        if (entry != 0 && !is_recent(entry, now_ms))
            atomic_store(&watch->addresses[i], 0);
    }
}

void cookie_watch_reset(struct cookie_watch *watch)
{
    atomic_store(&watch->score, 0);
}

bool cookie_watch_is_alarmed(const struct cookie_watch *watch)
{
    return atomic_load(&watch->score) >= ALARM_SCORE;
}
