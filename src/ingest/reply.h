/* The response to a batch. Nothing of the request is in it but an origin that is on our list. */
#pragma once

#include "fastcgi/response.h"
#include "service/exchange.h"

/* `cookies` are whole headers, and `skipped` is how many of its events were left out. */
void reply_write(struct buffer *response, const struct exchange *exchange, struct text cookies,
                 size_t skipped, const struct settings *settings);
