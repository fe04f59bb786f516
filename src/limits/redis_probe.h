/* For --check and `usagelog status`. Each call connects once, and changes nothing. */
#pragma once

#include "config/settings.h"

/* Could the limits be decided in Redis now? The problem says why not, and holds no password. */
MUST_CHECK bool redis_probe(const struct settings *settings, struct problem *problem);

/*
 * False if Redis is set up to evict keys, or to keep hashed addresses past their minute; the
 * problem names the directives to set. A Redis that does not show its configuration passes.
 */
MUST_CHECK bool redis_probe_configuration(const struct settings *settings, struct problem *problem);
