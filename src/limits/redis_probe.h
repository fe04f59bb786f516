/* For --check and `usagelog status`: could the limits be decided in Redis now? */
#pragma once

#include "config/settings.h"

/* Connects once and changes nothing. The problem says why not, and holds no password. */
MUST_CHECK bool redis_probe(const struct settings *settings, struct problem *problem);
