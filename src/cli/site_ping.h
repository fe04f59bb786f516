/* Tries the ingest route as a visitor reaches it, with requests that can record nothing. */
#pragma once

#include "config/settings.h"
#include "export/endpoint.h"

/* Gives the ingest route of the site at `url`. False if that is no plain HTTP or HTTPS URL. */
MUST_CHECK bool site_ping_find_route(struct endpoint *route, const char *url);

/*
 * Returns "ok" or "disabled" if the pool answers, after warning of what else is amiss. Otherwise
 * it returns NULL, and the problem has the likely cause and the file to edit.
 */
const char *site_ping(const struct endpoint *route, const struct settings *settings,
                      struct problem *problem);
