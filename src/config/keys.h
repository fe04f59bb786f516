/* The secret keys of hosted mode, and the minimum strength that each must have. */
#pragma once

#include "base/text.h"
#include "config/settings.h"

enum { KEYS_MAX_FALLBACKS = 8, KEYS_DERIVED_BYTES = 32 };

/*
 * The first key signs, and all of them verify. With no pointer, it can be copied between processes.
 */
struct keys {
    size_t count;
    size_t ends[1 + KEYS_MAX_FALLBACKS];
    char bytes[2 * SETTINGS_LIST_BYTES];
};

/* No problem or warning holds any part of a key. `warn` may be NULL. */
MUST_CHECK bool keys_load(struct keys *keys, const struct settings *settings, settings_warner *warn,
                          struct problem *problem);

struct text keys_get(const struct keys *keys, size_t index);

/*
 * Derives a key that is used for one purpose alone. It is the BLAKE2b hash of the secret key, with
 * `purpose` (16 to 64 bytes) as the hash's key.
 */
void keys_derive(const struct keys *keys, size_t index, const char *purpose,
                 unsigned char derived[static KEYS_DERIVED_BYTES]);
