#include "limits/redis_url.h"

#include <sodium.h>

enum { REDIS_PORT = 6379, SENTINEL_PORT = 26379 };

static const char *const schemes[] = {
    [REDIS_SCHEME_TCP] = "redis",
    [REDIS_SCHEME_TLS] = "rediss",
    [REDIS_SCHEME_UNIX] = "unix",
    [REDIS_SCHEME_SENTINEL] = "redis+sentinel",
};

static bool read_scheme(struct redis_url *url, struct text *rest)
{
    struct text scheme = text_take(rest, ':');

    for (url->scheme = 0; url->scheme < COUNT_OF(schemes); url->scheme++)
        if (text_equals_any_case(scheme, text_from(schemes[url->scheme])))
            return text_skip(rest, TEXT("//"));
    return false;
}

/* Undoes %XX. A '%' before anything else stands for itself, as it does in redis-py. */
static bool decode(struct text text, char part[static REDIS_URL_PART_BYTES])
{
    for (size_t length = 0; text.length > 0; length++) {
        unsigned char byte;
        bool is_escape = text.length >= 3 && text.data[0] == '%' &&
                         sodium_hex2bin(&byte, 1, text.data + 1, 2, NULL, NULL, NULL) == 0;
        if (length + 1 == REDIS_URL_PART_BYTES || (is_escape && byte == 0))
            return false;
        part[length] = (char)(is_escape ? byte : (unsigned char)text.data[0]);
        text = text_after(text, is_escape ? 3 : 1);
    }
    return true;
}

/* The last '@' ends the credentials, so a password may hold '@' or '/' as it is. */
static bool read_credentials(struct redis_url *url, struct text *rest)
{
    const char *at = memrchr(rest->data, '@', rest->length);

    if (!at || rest->data[0] == '/')
        return true;
    struct text credentials = text_between(rest->data, at);
    *rest = text_after(*rest, credentials.length + 1);
    if (memchr(credentials.data, ':', credentials.length) &&
        !decode(text_take(&credentials, ':'), url->user))
        return false;
    return decode(credentials, url->password);
}

static bool read_hosts(struct redis_url *url, struct text list)
{
    bool is_sentinel = url->scheme == REDIS_SCHEME_SENTINEL;

    do {
        if (url->host_count == (is_sentinel ? REDIS_URL_MAX_HOSTS : 1) ||
            !address_parse_host_port(&url->hosts[url->host_count++],
                                     text_trim(text_take(&list, ',')),
                                     is_sentinel ? SENTINEL_PORT : REDIS_PORT))
            return false;
    } while (list.length > 0);
    return true;
}

static bool read_database(struct redis_url *url, struct text number)
{
    return number.length == 0 ||
           (text_to_number(number, &url->database) && url->database <= INT32_MAX);
}

static bool read_socket(struct redis_url *url, struct text rest)
{
    struct sockaddr_un address;

    return decode(text_take(&rest, '?'), url->name) && url->name[0] == '/' &&
           address_from_path(&address, url->name) &&
           (rest.length == 0 || (text_skip(&rest, TEXT("db=")) && read_database(url, rest)));
}

/* Returns what is wrong, or NULL. */
static const char *read_url(struct redis_url *url, struct text rest)
{
    if (!read_scheme(url, &rest))
        return "must start with redis://, rediss://, unix:// or redis+sentinel://";
#ifndef HAVE_REDIS_TLS
    if (url->scheme == REDIS_SCHEME_TLS)
        return "asks for TLS, which this build's hiredis lacks; build with hiredis 1.0 or later, "
               "or use redis:// through a TLS tunnel";
#endif
    if (!read_credentials(url, &rest))
        return "has a user or password that is over 511 bytes or holds %00; choose another";
    if (url->scheme == REDIS_SCHEME_UNIX)
        return read_socket(url, rest) ? NULL : "must be unix:///path[?db=N], within 107 bytes";
    if (!read_hosts(url, text_take(&rest, '/')))
        return "must name one host:port, or up to 8 Sentinels with commas between them";
    if (url->scheme == REDIS_SCHEME_SENTINEL &&
        (!decode(text_take(&rest, '/'), url->name) || !url->name[0]))
        return "must name the master: redis+sentinel://host:port/name/db";
    return read_database(url, rest) ? NULL : "must end in the database's number, such as /0";
}

bool redis_url_parse(struct redis_url *url, const char *source, struct problem *problem)
{
    memset(url, 0, sizeof *url);
    const char *fault = read_url(url, text_trim(text_from(source)));

    return !fault || FAIL(problem, "REDIS_URL %s", fault);
}

void redis_url_describe(const struct redis_url *url, struct buffer *description)
{
    buffer_printf(description, "%s://", schemes[url->scheme]);
    for (size_t i = 0; i < url->host_count; i++) {
        bool is_ipv6 = strchr(url->hosts[i].host, ':');
        buffer_printf(description, "%s%s%s%s:%u", i > 0 ? "," : "", is_ipv6 ? "[" : "",
                      url->hosts[i].host, is_ipv6 ? "]" : "", url->hosts[i].port);
    }
    buffer_printf(description, "%s%s%s", url->scheme == REDIS_SCHEME_SENTINEL ? "/" : "", url->name,
                  url->scheme == REDIS_SCHEME_UNIX ? "?db=" : "/");
    buffer_add_number(description, url->database);
}
