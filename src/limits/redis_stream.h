/* Bytes to and from a server, over TCP, TLS or a Unix socket. Only opening one waits. */
#pragma once

#include <openssl/ossl_typ.h>

#include "config/settings.h"
#include "limits/redis_error.h"

struct redis_stream {
    int fd;
    SSL *tls;
};

/* Loads the trusted certificates, which is slow. NULL on failure. */
SSL_CTX *redis_stream_load_trust(const struct authorities *authorities);

/*
 * Whatever these three return, the stream must be closed. `timeout_ms` is for each of the host's
 * addresses; resolving its name has only the resolver's own bound.
 */
MUST_CHECK bool redis_stream_open(struct redis_stream *stream, const struct host_port *address,
                                  int64_t timeout_ms, struct redis_failure *failure);
MUST_CHECK bool redis_stream_open_path(struct redis_stream *stream, const char *path,
                                       struct redis_failure *failure);

/* The certificate must name `host`, or `referrer`, which is the host that sent us there. */
MUST_CHECK bool redis_stream_start_tls(struct redis_stream *stream, SSL_CTX *trust,
                                       const char *host, const char *referrer, int64_t timeout_ms,
                                       struct redis_failure *failure);

/* Both give the number of bytes, which is 0 if they would have to wait, or -1 on failure. */
ssize_t redis_stream_write(struct redis_stream *stream, struct text bytes,
                           struct redis_failure *failure);
ssize_t redis_stream_read(struct redis_stream *stream, char *bytes, size_t size,
                          struct redis_failure *failure);

/* Whether OpenSSL has buffered bytes that we have not read yet. Polling would miss those. */
bool redis_stream_holds_more(const struct redis_stream *stream);

/* `events` are poll's. */
MUST_CHECK bool redis_stream_wait(const struct redis_stream *stream, short events,
                                  int64_t deadline_ms);

void redis_stream_close(struct redis_stream *stream);
