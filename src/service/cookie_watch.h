/*
 * Notices that browsers do not send the ID's cookie back, which makes each batch a new visitor.
 *
 * Batches without an ID prove nothing by themselves, since every visitor may send just one. It is
 * many such batches from one address that give it away. So a score rises when an address sends
 * another batch without an ID, falls a little for an address's first, and falls far for a batch
 * that has an ID. A hello counts as a batch, because our own client sends nothing but hellos while
 * the cookie does not come back.
 *
 * An address is remembered for a minute, as 20 bits of a hash under this launch's own key, which
 * thousands of addresses share. It is tied to no log. It all lives in shared memory, and workers
 * that note batches at once may lose one, which does no harm.
 */
#pragma once

#include <sodium.h>
#include <stdatomic.h>

#include "base/text.h"

enum { COOKIE_WATCH_ADDRESSES = 4096 };

struct cookie_watch {
    unsigned char key[crypto_shorthash_KEYBYTES];
    atomic_int score;
    atomic_uint addresses[COOKIE_WATCH_ADDRESSES]; /* the second, then 8 more bits of the hash */
};

/* `watch` must be zeroed. */
void cookie_watch_init(struct cookie_watch *watch);

/* For a hello, or a batch that has been written. */
void cookie_watch_note(struct cookie_watch *watch, bool had_id, struct text address,
                       int64_t now_ms);

/* Wipes the addresses whose minute is over. Call it about once a second. */
void cookie_watch_expire(struct cookie_watch *watch, int64_t now_ms);

/* After a reload, which may be the cure. */
void cookie_watch_reset(struct cookie_watch *watch);

bool cookie_watch_is_alarmed(const struct cookie_watch *watch);
