/* Asks a pool questions over its own socket. libfcgi has no client side. */
#pragma once

#include <jansson.h>

#include "config/settings.h"

enum ping_result {
    PING_ANSWERED,
    PING_NO_POOL,        /* nothing answered within a few seconds */
    PING_FORBIDDEN,      /* this user may not open the socket */
    PING_NOT_UNDERSTOOD, /* a pool answered, but not the question */
};

struct ping_reply {
    bool ready;
    char state[SETTINGS_NAME_BYTES]; /* ok, degraded or unavailable */
};

/* Asks for readyz. Here and below, every result but PING_ANSWERED comes with a problem. */
MUST_CHECK enum ping_result ping_pool(const struct settings *settings, struct ping_reply *reply,
                                      struct problem *problem);

/* Asks for what health/diagnosis.h describes. The caller frees it; it is NULL unless answered. */
MUST_CHECK enum ping_result ping_for_diagnosis(const struct settings *settings, json_t **diagnosis,
                                               struct problem *problem);
