/*
 * Our own cookie: 1.ID.TIME.KIND[.DAYS].SIGNATURE. 1 is the format, TIME is Unix seconds, KIND is s
 * for the browser session or p for permanent, DAYS are those of events/visitor_days.h, and the
 * signature is keyed BLAKE2b of all before it. A capital KIND means that this ID overrides the one
 * in Flask's session. Every release ignores a KIND that it does not know and any parts after it, so
 * it can read the ID from a later release's cookie.
 */
#pragma once

#include <time.h>

#include "base/buffer.h"
#include "events/visitor_days.h"
#include "session/keyring.h"
#include "store/log_id.h"

#define OWN_COOKIE_NAME "usage_log"

struct own_cookie {
    struct log_id id;
    uint64_t signed_at;
    bool permanent;
    bool overrides_flask; /* even with USAGE_COOKIE=flask */
    struct visitor_days days;
    bool signed_by_fallback; /* set by reading */
};

/* False if the value is malformed, forged or out of date. */
MUST_CHECK bool own_cookie_read(struct own_cookie *cookie, struct text value,
                                const struct keyring *keyring, time_t now);

void own_cookie_write(const struct own_cookie *cookie, const struct keyring *keyring,
                      struct buffer *value);
