/* Where totals may be sent. The grammar is narrow, so that curl cannot read another host in it. */
#pragma once

#include "base/problem.h"
#include "base/text.h"

enum { ENDPOINT_URL_BYTES = 2048 };

struct endpoint {
    char url[ENDPOINT_URL_BYTES];
    bool is_loopback;
};

/*
 * The problem is worded to follow the endpoint's name, as in "must have no query". It never quotes
 * the URL, which may hold a secret.
 */
MUST_CHECK bool endpoint_parse(struct endpoint *endpoint, struct text url, struct problem *problem);
