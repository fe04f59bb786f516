/* One kept FastCGI connection, on libfcgi, with one request at a time. It never blocks. */
#pragma once

#include <fcgiapp.h>

#include "server/frame.h"

struct fastcgi {
    int fd;
    bool finished; /* the peer has gone, broken the protocol, or asked for the close */
    bool retiring; /* the next answer is the last */
    FCGX_Request request;
    char *body;
    size_t body_length;
    /* A request that has come only in part, and since when. */
    char *spool;
    size_t spool_length;
    int64_t spooled_since_ms;
};

enum fastcgi_progress {
    FASTCGI_WAITING,
    FASTCGI_REQUEST, /* its parameters and body are good until fastcgi_send */
    FASTCGI_CLOSED,
    FASTCGI_BROKEN,
};

/* Takes over `fd`, which must not block. */
void fastcgi_open(struct fastcgi *connection, int fd);

/* For a readable connection. A body past `body_limit` is cut at one byte more than that. */
MUST_CHECK enum fastcgi_progress fastcgi_receive(struct fastcgi *connection,
                                                 char scratch[static FRAME_MAX_BYTES],
                                                 size_t body_limit, int64_t now_ms);

enum { FASTCGI_MAX_RESPONSE_BYTES = 16 * 1024 };

/* Sends a CGI response and ends the request. */
void fastcgi_send(struct fastcgi *connection, struct text response);

void fastcgi_close(struct fastcgi *connection);
