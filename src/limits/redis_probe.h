/* For --check and `usagelog status`: could a new log be admitted in Redis now, and safely? */
#pragma once

#include "config/settings.h"

enum redis_health {
    REDIS_FIT,           /* as far as it shows */
    REDIS_MISCONFIGURED, /* to evict keys, or to keep hashed addresses past their minute */
    REDIS_DOWN,
};

/* None of it holds a password. */
struct redis_findings {
    enum redis_health health;
    struct problem problem;   /* set unless Redis is fit */
    const char *remedy;       /* what to do about the problem, in sentences */
    struct problem unchecked; /* what Redis would not show, as a list; empty if nothing */
};

/* Connects as a worker does, waiting for each step, and changes nothing. */
void redis_examine(const struct settings *settings, struct redis_findings *findings);
