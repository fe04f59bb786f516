/* Writes CGI responses. Nothing from a request goes into one but an origin that is on our list. */
#pragma once

#include "base/buffer.h"
#include "server/exchange.h"

/* How the message of a 404 begins. `usagelog ping --url` knows the pool by it. */
#define RESPONSE_UNKNOWN_PATH "expected the ingest route"

/* The values of an answer's Set-Cookie headers. An empty one is left out. */
struct response_cookies {
    struct text id;
    struct text marker; /* one that is the same for everyone */
};

/* The answer to an exchange on the ingest route. */
void response_write(struct buffer *response, const struct exchange *exchange,
                    struct response_cookies cookies, size_t skipped,
                    const struct settings *settings);

/* The status line and the headers that every response has. */
void response_start(struct buffer *response, unsigned status);

void response_add_cookies(struct buffer *response, struct response_cookies cookies);

/* Ends the headers and adds {"error":"MESSAGE"}. */
void response_add_error(struct buffer *response, const char *message);
