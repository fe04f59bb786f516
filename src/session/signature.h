/* The signature that ends our cookies: a dot, then keyed BLAKE2b of all before it, in base64url. */
#pragma once

#include "base/buffer.h"
#include "session/keyring.h"

enum { SIGNATURE_TEXT_BYTES = 1 + 32 };

/* Signs what `value` holds from `start` on. */
void signature_add(struct buffer *value, size_t start, const struct keyring *keyring,
                   enum key_purpose purpose);

/* Takes the signature off `value`, and says whether one of the keys made it. */
MUST_CHECK bool signature_take(struct text *value, const struct keyring *keyring,
                               enum key_purpose purpose, bool *is_by_fallback);
