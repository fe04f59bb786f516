#include "limits/redis_stream.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"

/* Short enough to keep an idle connection in the tables of firewalls and load balancers. */
enum { KEEPALIVE_SECONDS = 15, KEEPALIVE_TRIES = 3 };

/* Looks once even past the deadline: it may be this process that was held up, and not Redis. */
bool redis_stream_wait(const struct redis_stream *stream, short events, int64_t deadline_ms)
{
    struct pollfd watched = {.fd = stream->fd, .events = events};
    int ready;

    do {
        int64_t left_ms = deadline_ms - clock_now_ms();
        ready = poll(&watched, 1, left_ms > 0 ? (int)left_ms : 0);
    } while (ready < 0 && errno == EINTR);
    return ready > 0;
}

void redis_stream_close(struct redis_stream *stream)
{
    SSL_free(stream->tls);
    if (stream->fd >= 0)
        close(stream->fd);
    *stream = (struct redis_stream){.fd = -1};
}

static bool connect_to(struct redis_stream *stream, const struct sockaddr *address,
                       socklen_t length, int64_t timeout_ms, struct redis_failure *failure)
{
    stream->fd = socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    int error = stream->fd < 0 || connect(stream->fd, address, length) != 0 ? errno : 0;

    if (error == EINPROGRESS) {
        if (!redis_stream_wait(stream, POLLOUT, clock_now_ms() + timeout_ms))
            return REDIS_FAIL(failure, REDIS_FAULT_SLOW, "it does not take a connection in time");
        getsockopt(stream->fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error});
    }
    return !error || REDIS_FAIL(failure, REDIS_FAULT_AWAY, "%s", strerror(error));
}

bool redis_stream_open_path(struct redis_stream *stream, const char *path,
                            struct redis_failure *failure)
{
    struct sockaddr_un address;

    *stream = (struct redis_stream){.fd = -1};
    if (!address_from_path(&address, path))
        return REDIS_FAIL(failure, REDIS_FAULT_AWAY, "%s", strerror(ENAMETOOLONG));
    return connect_to(stream, (struct sockaddr *)&address, sizeof address, 0, failure);
}

static void set_option(int fd, int level, int name, int value)
{
    setsockopt(fd, level, name, &value, sizeof value);
}

static bool connect_to_any(struct redis_stream *stream, const struct addrinfo *list, int family,
                           int64_t timeout_ms, struct redis_failure *failure)
{
    for (const struct addrinfo *each = list; each; each = each->ai_next) {
        if (each->ai_family != family)
            continue;
        if (connect_to(stream, each->ai_addr, each->ai_addrlen, timeout_ms, failure))
            return true;
        redis_stream_close(stream);
    }
    return false;
}

bool redis_stream_open(struct redis_stream *stream, const struct host_port *address,
                       int64_t timeout_ms, struct redis_failure *failure)
{
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *list;
    char port[sizeof "65535"];

    *stream = (struct redis_stream){.fd = -1};
    snprintf(port, sizeof port, "%u", address->port);
    int error = getaddrinfo(address->host, port, &hints, &list);
    if (error)
        return REDIS_FAIL(failure, REDIS_FAULT_AWAY, "%s",
                          error == EAI_SYSTEM ? strerror(errno) : gai_strerror(error));
    bool connected = connect_to_any(stream, list, AF_INET, timeout_ms, failure) ||
                     connect_to_any(stream, list, AF_INET6, timeout_ms, failure);
    freeaddrinfo(list);
    if (!connected)
        return false;
    set_option(stream->fd, IPPROTO_TCP, TCP_NODELAY, 1);
    set_option(stream->fd, SOL_SOCKET, SO_KEEPALIVE, 1);
    set_option(stream->fd, IPPROTO_TCP, TCP_KEEPIDLE, KEEPALIVE_SECONDS);
    set_option(stream->fd, IPPROTO_TCP, TCP_KEEPINTVL, KEEPALIVE_SECONDS / KEEPALIVE_TRIES);
    set_option(stream->fd, IPPROTO_TCP, TCP_KEEPCNT, KEEPALIVE_TRIES);
    return true;
}

/* As in OpenSSL's own defaults, either place may be missing, since the other may do. */
static void load_authorities(SSL_CTX *trust, const struct authorities *authorities)
{
    if (authorities->file[0])
        SSL_CTX_load_verify_locations(trust, authorities->file, NULL);
    else
        SSL_CTX_set_default_verify_file(trust);
    if (authorities->directory[0])
        SSL_CTX_load_verify_locations(trust, NULL, authorities->directory);
    else
        SSL_CTX_set_default_verify_dir(trust);
}

SSL_CTX *redis_stream_load_trust(const struct authorities *authorities)
{
    /* The process may exit while a thread is in a handshake, so OpenSSL must not clean up then. */
    OPENSSL_init_ssl(OPENSSL_INIT_NO_ATEXIT, NULL);
    SSL_CTX *trust = SSL_CTX_new(TLS_client_method());

    if (!trust || !SSL_CTX_set_min_proto_version(trust, TLS1_2_VERSION)) {
        SSL_CTX_free(trust);
        return NULL;
    }
    load_authorities(trust, authorities);
    SSL_CTX_set_verify(trust, SSL_VERIFY_PEER, NULL);
    SSL_CTX_set_options(trust, SSL_OP_NO_RENEGOTIATION);
    SSL_CTX_set_mode(trust, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
    SSL_CTX_set_read_ahead(trust, 1); /* one read for a record, and not two */
    return trust;
}

/* What to poll for after a TLS operation that returned `result`, or 0 if it has failed. */
static short tls_events_needed(const struct redis_stream *stream, int result,
                               struct redis_failure *failure)
{
    int error = SSL_get_error(stream->tls, result);

    if (error == SSL_ERROR_WANT_READ)
        return POLLIN;
    if (error == SSL_ERROR_WANT_WRITE)
        return POLLOUT;
    const char *reason = ERR_reason_error_string(ERR_peek_error());
    failure->fault = error == SSL_ERROR_SSL ? REDIS_FAULT_TLS : REDIS_FAULT_AWAY;
    problem_set(&failure->problem, "TLS: %s", reason ? reason : "it closed the connection");
    ERR_clear_error();
    return 0;
}

static bool is_ip(const char *host)
{
    struct in6_addr ip;

    return address_parse_ip(&ip, text_from(host));
}

static bool is_certified_as(const struct redis_stream *stream, const char *host)
{
    X509 *certificate = sk_X509_value(SSL_get0_verified_chain(stream->tls), 0);

    return certificate && (is_ip(host) ? X509_check_ip_asc(certificate, host, 0)
                                       : X509_check_host(certificate, host, 0, 0, NULL)) == 1;
}

static bool shake_hands(struct redis_stream *stream, int64_t deadline_ms,
                        struct redis_failure *failure)
{
    for (int result; (result = SSL_connect(stream->tls)) != 1;) {
        short events = tls_events_needed(stream, result, failure);
        long verdict = SSL_get_verify_result(stream->tls);
        if (verdict != X509_V_OK)
            return REDIS_FAIL(failure, REDIS_FAULT_UNTRUSTED, "its certificate is not trusted: %s",
                              X509_verify_cert_error_string(verdict));
        if (!events)
            return false;
        if (!redis_stream_wait(stream, events, deadline_ms))
            return REDIS_FAIL(failure, REDIS_FAULT_SLOW, "it does not answer a TLS handshake");
    }
    return true;
}

bool redis_stream_start_tls(struct redis_stream *stream, SSL_CTX *trust, const char *host,
                            const char *referrer, int64_t timeout_ms, struct redis_failure *failure)
{
    const char *name = is_ip(host) ? referrer : host;

    ERR_clear_error();
    stream->tls = trust ? SSL_new(trust) : NULL;
    if (!stream->tls || !SSL_set_fd(stream->tls, stream->fd) ||
        (!is_ip(name) && !SSL_set_tlsext_host_name(stream->tls, (char *)name)))
        return REDIS_FAIL(failure, REDIS_FAULT_TLS, "OpenSSL cannot start a session");
    if (!shake_hands(stream, clock_now_ms() + timeout_ms, failure))
        return false;
    return is_certified_as(stream, host) || is_certified_as(stream, referrer) ||
           REDIS_FAIL(failure, REDIS_FAULT_UNTRUSTED, "its certificate does not name %s", host);
}

static ssize_t tls_outcome(const struct redis_stream *stream, int result,
                           struct redis_failure *failure)
{
    if (result > 0)
        return result;
    return tls_events_needed(stream, result, failure) ? 0 : -1;
}

static ssize_t socket_outcome(ssize_t result, struct redis_failure *failure)
{
    if (result > 0)
        return result;
    if (result < 0 && (errno == EAGAIN || errno == EINTR))
        return 0;
    failure->fault = REDIS_FAULT_AWAY;
    problem_set(&failure->problem, "%s", result < 0 ? strerror(errno) : "it closed the connection");
    return -1;
}

ssize_t redis_stream_write(struct redis_stream *stream, struct text bytes,
                           struct redis_failure *failure)
{
    if (stream->tls)
        return tls_outcome(stream, SSL_write(stream->tls, bytes.data, (int)bytes.length), failure);
    return socket_outcome(send(stream->fd, bytes.data, bytes.length, MSG_NOSIGNAL), failure);
}

ssize_t redis_stream_read(struct redis_stream *stream, char *bytes, size_t size,
                          struct redis_failure *failure)
{
    if (stream->tls)
        return tls_outcome(stream, SSL_read(stream->tls, bytes, (int)size), failure);
    return socket_outcome(recv(stream->fd, bytes, size, 0), failure);
}

bool redis_stream_holds_more(const struct redis_stream *stream)
{
    return stream->tls && SSL_has_pending(stream->tls);
}
