/* Where totals may be sent. The grammar is narrow, so that curl cannot read another host in it. */
#pragma once

#include "base/problem.h"
#include "base/text.h"

enum { ENDPOINT_URL_BYTES = 2048 };

struct endpoint {
    char url[ENDPOINT_URL_BYTES];
    bool is_loopback;
};

/* The problem reads on from the endpoint's name, and repeats nothing: a URL may hold a secret. */
MUST_CHECK bool endpoint_parse(struct endpoint *endpoint, struct text url, struct problem *problem);
