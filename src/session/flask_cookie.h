/*
 * The envelope of Flask's session: [.]PAYLOAD.TIME.SIGNATURE in base64url, where the leading dot
 * marks a zlib payload and the signature is HMAC-SHA1 of all before it.
 */
#pragma once

#include <time.h>

#include "base/buffer.h"
#include "session/keyring.h"

enum flask_cookie_state {
    FLASK_COOKIE_VALID,
    FLASK_COOKIE_INVALID,    /* malformed, forged or out of date: Flask would drop it too */
    FLASK_COOKIE_UNREADABLE, /* well signed, so it is somebody's session, but we cannot read it */
};

/* Nothing is decoded or inflated before the signature is verified, nor past the room in `json`. */
MUST_CHECK enum flask_cookie_state flask_cookie_open(struct text value,
                                                     const struct keyring *keyring, time_t now,
                                                     struct buffer *json, uint64_t *signed_at);

/* Compresses if that is shorter. Sets `overflowed` in `value` if the cookie does not fit. */
void flask_cookie_seal(struct text json, uint64_t signed_at, const struct keyring *keyring,
                       struct buffer *value);
