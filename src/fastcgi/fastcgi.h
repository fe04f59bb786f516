/* One kept FastCGI connection, on libfcgi, with one request at a time. It never blocks. */
#pragma once

#include "fastcgi/frame.h"

/* For each worker. */
enum { FASTCGI_MAX_CONNECTIONS = 4096 };

struct fastcgi {
    int fd;
    bool finished;            /* the peer has gone, broken the protocol, or asked for the close */
    bool closes_after_answer; /* the connection ends with the next answer */
    unsigned request_id;
    char **parameters; /* NAME=value strings, ended by NULL. The same block holds the body */
    char *body;
    size_t body_length;
    /* A request that has come only in part, and since when. */
    char *spool;
    size_t spool_length;
    int64_t spooled_since_ms;
    /* Records of an answer that the socket has not taken yet. */
    char *outbox;
    struct text unsent;
    bool expects_piece;
};

enum fastcgi_progress {
    FASTCGI_WAITING,
    FASTCGI_REQUEST, /* its parameters and body are good until the last fastcgi_send */
    FASTCGI_CLOSED,
    FASTCGI_BROKEN,
};

/* Call it once in a process, before the rest. */
MUST_CHECK bool fastcgi_init(void);

/* Takes over `fd`, which must not block. */
void fastcgi_open(struct fastcgi *connection, int fd);

/* For a readable connection. A body past `body_limit` is cut at one byte more than that. */
MUST_CHECK enum fastcgi_progress fastcgi_receive(struct fastcgi *connection,
                                                 char scratch[static FRAME_MAX_BYTES],
                                                 size_t body_limit, int64_t now_ms);

enum { FASTCGI_MAX_PIECE_BYTES = 16 * 1024 };

/*
 * Sends a piece of a CGI response, or keeps it for fastcgi_flush. The last piece ends the request.
 * No earlier piece may be left to flush.
 */
void fastcgi_send(struct fastcgi *connection, struct text piece, bool is_last);

/* For a writable connection. True once nothing is left to send, or the peer has gone. */
bool fastcgi_flush(struct fastcgi *connection);

/* Whether an answer has begun that still has pieces to come, or to flush. */
bool fastcgi_is_answering(const struct fastcgi *connection);

void fastcgi_close(struct fastcgi *connection);
