/* Tries the pool's routes as a visitor reaches them, with requests that can record nothing. */
#pragma once

#include "cli/findings.h"
#include "cli/site_access.h"

/* A zeroed one is empty. */
struct site_ping {
    const char *state;        /* "ok" or "disabled"; NULL if there are failures */
    struct findings failures; /* a visitor's batch would be lost, or their log could be cached */
    struct findings warnings;
};

void site_ping(const struct site_access *site, struct site_ping *result);
