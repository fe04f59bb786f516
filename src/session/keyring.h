/* The keys that cookies are signed with, each derived from one of the secret keys. */
#pragma once

#include <nettle/hmac.h>

#include "config/keys.h"

enum key_purpose { KEY_FOR_ID, KEY_FOR_DAYS, KEY_PURPOSES };

struct cookie_key {
    unsigned char own[KEY_PURPOSES][KEYS_DERIVED_BYTES];
    struct hmac_sha1_ctx flask; /* has its key, and no data yet */
};

/* The first key signs, and all of them verify. */
struct keyring {
    struct cookie_key keys[1 + KEYS_MAX_FALLBACKS];
    size_t count;
    unsigned char hashing[KEYS_DERIVED_BYTES]; /* for hash tables; random, and new at each reload */
};

void keyring_init(struct keyring *keyring, const struct keys *secrets);
