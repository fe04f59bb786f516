/* Asks a pool for readyz over its own socket. libfcgi has no client side. */
#pragma once

#include "config/settings.h"

struct ping_reply {
    bool ready;
    char state[SETTINGS_NAME_BYTES]; /* ok, degraded or unavailable */
};

/* False if no answer to readyz came within a few seconds. */
MUST_CHECK bool ping_pool(const struct settings *settings, struct ping_reply *reply,
                          struct problem *problem);
