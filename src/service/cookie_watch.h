/*
 * Notices that browsers do not send the ID's cookie back, which makes each batch a new visitor.
 *
 * Batches without an ID prove nothing by themselves, since every visitor may send just one. Many
 * such batches from one address do. So the pool keeps a score. It rises when a batch has no ID and
 * comes from an address that sent one like it in the last minute. It falls a little when such a
 * batch comes from a new address, and a lot when a batch has an ID. A hello counts as a batch,
 * because our own client sends nothing but hellos while the cookie does not come back.
 *
 * An address is remembered for a minute, and is tied to no log. Only 20 bits of its hash are kept,
 * so thousands of addresses look the same, and the hash's key is new at each start of the pool. All
 * of this is in shared memory. If two workers note a batch at once, one may be missed, which does
 * no harm.
 */
#pragma once

#include <sodium.h>
#include <stdatomic.h>

#include "base/text.h"

enum { COOKIE_WATCH_ADDRESSES = 4096 };

struct cookie_watch {
    unsigned char key[crypto_shorthash_KEYBYTES];
    atomic_int score;
    /*
     * Each has the time in seconds in its top 24 bits, and then 8 bits of the hash. The other 12
     * bits of the hash choose the entry.
     */
    atomic_uint addresses[COOKIE_WATCH_ADDRESSES];
};

/* `watch` must be zeroed. */
void cookie_watch_init(struct cookie_watch *watch);

/* For a hello, or a batch that has been written. */
void cookie_watch_note(struct cookie_watch *watch, bool had_id, struct text address,
                       int64_t now_ms);

/* Wipes the addresses whose minute is over. Call it about once a second. */
void cookie_watch_expire(struct cookie_watch *watch, int64_t now_ms);

/* Call it after a reload, since the new settings may have fixed the fault. */
void cookie_watch_reset(struct cookie_watch *watch);

bool cookie_watch_is_alarmed(const struct cookie_watch *watch);
