#include "export/endpoint.h"

#include "base/address.h"

enum { ANY_PORT = 1 };

static bool has_byte(struct text text, char byte)
{
    return memchr(text.data, byte, text.length) != NULL;
}

static bool check_bytes(struct text url, struct problem *problem)
{
    for (size_t i = 0; i < url.length; i++) {
        unsigned char byte = (unsigned char)url.data[i];
        if (byte <= ' ' || byte > '~' || byte == '\\')
            return FAIL(problem, "must be ASCII, with no whitespace, control character or "
                                 "backslash");
    }
    if (has_byte(url, '?'))
        return FAIL(problem, "must have no query");
    return !has_byte(url, '#') || FAIL(problem, "must have no fragment");
}

static bool read_host(struct endpoint *endpoint, struct text authority, struct problem *problem)
{
    struct host_port address;
    struct in6_addr ip;

    if (has_byte(authority, '@'))
        return FAIL(problem, "must hold no credentials; a token goes in remote_write_auth_token");
    if (has_byte(authority, '%') || !address_parse_host_port(&address, authority, ANY_PORT))
        return FAIL(problem, "must have a valid host and port");

    struct text host = text_from(address.host);
    endpoint->is_loopback = text_equals_any_case(host, TEXT("localhost")) ||
                            (address_parse_ip(&ip, host) && address_is_loopback(&ip));
    return true;
}

static bool is_remote_write(struct text url)
{
    while (text_ends_with_any_case(url, TEXT("/")))
        url.length--;
    return text_ends_with_any_case(url, TEXT("/api/v1/write")) ||
           text_ends_with_any_case(url, TEXT("/api/v1/push"));
}

bool endpoint_parse(struct endpoint *endpoint, struct text url, struct problem *problem)
{
    struct text rest = url;

    if (!check_bytes(url, problem))
        return false;
    bool secure = text_skip_any_case(&rest, TEXT("https://"));
    if (!secure && !text_skip_any_case(&rest, TEXT("http://")))
        return FAIL(problem, "must be an HTTPS URL, which starts with https://");
    if (!read_host(endpoint, text_take(&rest, '/'), problem))
        return false;
    if (!secure && !endpoint->is_loopback)
        return FAIL(problem, "must use HTTPS, unless its host is loopback");
    if (is_remote_write(url))
        return FAIL(problem, "is a remote-write path, but must accept OTLP/HTTP JSON; such a path "
                             "usually ends in /v1/metrics");
    return text_copy(url, endpoint->url, sizeof endpoint->url) ||
           FAIL(problem, "must be shorter than %d bytes", ENDPOINT_URL_BYTES);
}
