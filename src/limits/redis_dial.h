/* Opens a blocking connection as a URL asks: through Sentinel, over TLS, with a password. */
#pragma once

#include <hiredis.h>

#include "limits/redis_url.h"

/* Logged in, with the database selected. NULL on failure. */
redisContext *redis_dial(const struct redis_url *url, struct problem *problem);
