/* Writes CGI responses. */
#pragma once

#include "base/buffer.h"

/* How the message of a 404 begins. `usagelog ping --url` knows the pool by it. */
#define RESPONSE_UNKNOWN_PATH "expected the ingest route"

/* The values of an answer's Set-Cookie headers. An empty one is left out. */
struct response_cookies {
    struct text id;
    struct text marker; /* one that is the same for everyone */
};

/* The status line and the headers that every response has. */
void response_start(struct buffer *response, unsigned status);

void response_add_header(struct buffer *response, struct text name, struct text value);

void response_add_cookies(struct buffer *response, struct response_cookies cookies);

/* Ends the headers and adds {"error":"MESSAGE"}. */
void response_add_error(struct buffer *response, const char *message);
