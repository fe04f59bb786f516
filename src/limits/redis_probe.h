/* For --check and `usagelog status`: could the limits be decided in Redis now, and safely? */
#pragma once

#include "config/settings.h"

enum redis_health {
    REDIS_FIT,           /* or it does not show its configuration */
    REDIS_MISCONFIGURED, /* to evict keys, or to keep hashed addresses past their minute */
    REDIS_DOWN,
};

/* Changes nothing. Unless Redis is fit, the problem says why, and holds no password. */
MUST_CHECK enum redis_health redis_probe(const struct settings *settings, struct problem *problem);
