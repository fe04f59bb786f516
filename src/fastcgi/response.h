/* Writes CGI responses. */
#pragma once

#include "base/buffer.h"

/* How the message of a 404 begins. `usagelog ping --url` knows the pool by it. */
#define RESPONSE_UNKNOWN_PATH "expected the ingest route"

/* The status line and the headers that every response has. */
void response_start(struct buffer *response, unsigned status);

void response_add_header(struct buffer *response, struct text name, struct text value);

/* Adds a Set-Cookie header, unless `value` is empty. */
void response_add_cookie(struct buffer *response, struct text value);

/* Ends the headers and adds {"error":"MESSAGE"}. */
void response_add_error(struct buffer *response, const char *message);
