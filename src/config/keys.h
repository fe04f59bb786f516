/* The secret keys of hosted mode, and the floor that each must meet. */
#pragma once

#include "base/text.h"
#include "config/settings.h"

enum { KEYS_MAX_FALLBACKS = 8, KEYS_DERIVED_BYTES = 32 };

/* Holds no pointer. The first key signs, and all of them verify. */
struct keys {
    size_t count;
    size_t ends[1 + KEYS_MAX_FALLBACKS];
    char bytes[2 * SETTINGS_LIST_BYTES];
};

/* No problem or warning holds any part of a key. `warn` may be NULL. */
MUST_CHECK bool keys_load(struct keys *keys, const struct settings *settings, settings_warner *warn,
                          struct problem *problem);

struct text keys_get(const struct keys *keys, size_t index);

/* A key for one `purpose` alone: BLAKE2b of the secret key, keyed with 16 to 64 bytes of text. */
void keys_derive(const struct keys *keys, size_t index, const char *purpose,
                 unsigned char derived[static KEYS_DERIVED_BYTES]);
