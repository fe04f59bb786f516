/* What our cookies and Flask's share: finding one in a header, and how long a signature is good. */
#pragma once

#include <time.h>

#include "base/text.h"

enum {
    COOKIE_LIFETIME_SECONDS = 31 * 24 * 60 * 60, /* Flask's default */
    COOKIE_CLOCK_SKEW_SECONDS = 60,              /* between the hosts that share a key */
    COOKIE_CLOCK_STEP_SECONDS = 24 * 60 * 60,    /* how far a clock may have been set back */
    COOKIE_MAX_BYTES = 4093,                     /* of a Set-Cookie that every browser keeps */
    COOKIE_HEADERS_MAX_BYTES = 7 * 1024 + 512, /* of one answer; nginx has 8 KiB for all headers */
};

/*
 * Takes the next cookie off a header, as Werkzeug does: only ';' separates, and spaces and quotes
 * around a value are dropped. False if there is none.
 */
MUST_CHECK bool cookie_take(struct text *header, struct text *name, struct text *value);

bool cookie_is_current(uint64_t signed_at, time_t now);

/* Splits a signed value at its last dot, leaving what came before in `value`. */
struct text cookie_take_last_part(struct text *value);

/* In constant time. */
bool cookie_signatures_match(struct text a, struct text b);
