#include "limits/redis_url.h"

#include <sodium.h>

enum { REDIS_PORT = 6379, SENTINEL_PORT = 26379 };

/*
 * The schemes that Redis clients use. "valkey" may stand for "redis". redis_url_describe prints the
 * first that fits.
 */
static const struct scheme {
    const char *name;
    enum redis_url_kind kind;
    bool uses_tls;
} schemes[] = {
    {"redis", REDIS_URL_HOST, false},
    {"rediss", REDIS_URL_HOST, true},
    {"unix", REDIS_URL_SOCKET, false},
    {"redis+sentinel", REDIS_URL_SENTINELS, false},
    {"rediss+sentinel", REDIS_URL_SENTINELS, true},
    {"tcp", REDIS_URL_HOST, false},
    {"tls", REDIS_URL_HOST, true},
    {"redis+tls", REDIS_URL_HOST, true},
    {"redis+ssl", REDIS_URL_HOST, true},
    {"redis+cluster", REDIS_URL_HOST, false},
    {"rediss+cluster", REDIS_URL_HOST, true},
    {"redis+unix", REDIS_URL_SOCKET, false},
    {"redis+socket", REDIS_URL_SOCKET, false},
    {"redis-socket", REDIS_URL_SOCKET, false},
};

static bool is_spelling_of(struct text given, struct text name)
{
    if (text_skip_any_case(&given, TEXT("valkey")) && !text_skip(&name, TEXT("redis")))
        return false;
    return text_equals_any_case(given, name);
}

/* A socket's path may also stand alone, or straight after the colon. */
static bool read_scheme(struct redis_url *url, struct text *rest)
{
    bool is_path = rest->length > 1 && rest->data[0] == '/' && rest->data[1] != '/';
    struct text name = is_path ? TEXT("unix") : text_take(rest, ':');

    for (size_t i = 0; i < COUNT_OF(schemes); i++) {
        if (!is_spelling_of(name, text_from(schemes[i].name)))
            continue;
        url->kind = schemes[i].kind;
        url->uses_tls = schemes[i].uses_tls;
        return is_path || text_skip(rest, TEXT("//")) || url->kind == REDIS_URL_SOCKET;
    }
    return false;
}

/* Undoes %XX. A '%' before anything else stands for itself, as it does in redis-py. */
static bool decode(struct text text, char part[static REDIS_URL_PART_BYTES])
{
    memset(part, 0, REDIS_URL_PART_BYTES);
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

static bool is_either(struct text text, const char *one, const char *other)
{
    return text_equals_any_case(text, text_from(one)) ||
           text_equals_any_case(text, text_from(other));
}

/* Whether `text` starts with a socket's path or a host, whatever follows that. */
static bool starts_with_server(struct text text)
{
    struct host_port host;

    if (text_skip(&text, TEXT("/")))
        return true;
    struct text hosts = text_take(&text, '/');
    return address_parse_host_port(&host, text_take(&hosts, ','), REDIS_PORT);
}

static bool starts_with_option(struct text text)
{
    return text_is_made_of(text_take(&text, '='), TEXT_LETTERS "_");
}

/*
 * The last '@' before the options, whose values may hold one too. The options start at a '?' that
 * stands between a server and "name=". Any other '?' is part of the password.
 */
static const char *find_end_of_credentials(struct text rest)
{
    const char *at = NULL;

    for (size_t i = 0; i < rest.length; i++) {
        const char *here = rest.data + i;
        if (*here == '@')
            at = here;
        if (*here == '?' && starts_with_server(text_between(at ? at + 1 : rest.data, here)) &&
            starts_with_option(text_after(rest, i + 1)))
            break;
    }
    return at;
}

/* A word with no ':' is the password, as in redis-cli, and is also given as `lone_word`. */
static bool read_credentials(struct redis_url *url, struct text *rest, struct text *lone_word)
{
    const char *at = find_end_of_credentials(*rest);

    if (!at || rest->data[0] == '/')
        return true;
    struct text credentials = text_between(rest->data, at);
    *rest = text_after(*rest, credentials.length + 1);
    if (!memchr(credentials.data, ':', credentials.length))
        *lone_word = credentials;
    else if (!decode(text_take(&credentials, ':'), url->user))
        return false;
    return decode(credentials, url->password);
}

static bool read_hosts(struct redis_url *url, struct text list)
{
    bool is_sentinel = url->kind == REDIS_URL_SENTINELS;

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

static bool read_socket(struct redis_url *url, struct text path)
{
    struct sockaddr_un address;

    return decode(path, url->name) && url->name[0] == '/' && address_from_path(&address, url->name);
}

/* An option that we do not know is refused, since it may ask for something that we would not do. */
static bool read_option(struct redis_url *url, struct text value, struct text lone_word)
{
    struct text name = text_take(&value, '=');

    if (is_either(name, "db", "database") || text_equals(name, TEXT("virtual_host")))
        return read_database(url, value);
    if (is_either(name, "username", "user"))
        return decode(value, url->user);
    if (is_either(name, "password", "pass")) /* then the lone word is the user, as in redis-py */
        return (url->user[0] || decode(lone_word, url->user)) && decode(value, url->password);
    return url->uses_tls && text_equals(name, TEXT("ssl_cert_reqs")) &&
           is_either(value, "required", "CERT_REQUIRED");
}

/* All between the credentials and the options. Returns what is wrong, or NULL. */
static const char *read_place(struct redis_url *url, struct text rest)
{
    if (url->kind == REDIS_URL_SOCKET)
        return read_socket(url, rest) ? NULL : "must be unix:///path[?db=N], within 107 bytes";
    if (!read_hosts(url, text_take(&rest, '/')))
        return "must name one host:port, or up to 8 Sentinels with commas between them";
    if (url->kind == REDIS_URL_SENTINELS &&
        (!decode(text_take(&rest, '/'), url->name) || !url->name[0]))
        return "must name the master: redis+sentinel://host:port/name/db";
    return read_database(url, rest) ? NULL : "must end in the database's number, such as /0";
}

/* Returns what is wrong, or NULL. */
static const char *read_url(struct redis_url *url, struct text rest)
{
    struct text lone_word = TEXT("");

    if (!read_scheme(url, &rest))
        return "must start with redis://, rediss://, unix:// or redis+sentinel://";
    if (!read_credentials(url, &rest, &lone_word))
        return "has a user or password that is over 511 bytes or holds %00; choose another";
    const char *fault = read_place(url, text_take(&rest, '?'));
    while (!fault && rest.length > 0)
        if (!read_option(url, text_take(&rest, '&'), lone_word))
            fault = "may have only db=N, username=NAME and password=PASSWORD after its '?'; "
                    "write a password's '?' as %3F";
    return fault;
}

bool redis_url_parse(struct redis_url *url, const char *source, struct problem *problem)
{
    memset(url, 0, sizeof *url);
    const char *fault = read_url(url, text_trim(text_from(source)));

    return !fault || FAIL(problem, "REDIS_URL %s", fault);
}

bool redis_url_from_settings(struct redis_url *url, const struct settings *settings,
                             struct problem *problem)
{
    if (!redis_url_parse(url, settings->redis_url, problem))
        return false;
    if (url->uses_tls)
        url->authorities = settings->authorities;
    return true;
}

void redis_url_describe(const struct redis_url *url, struct buffer *description)
{
    const struct scheme *scheme = schemes;

    while (scheme->kind != url->kind || scheme->uses_tls != url->uses_tls)
        scheme++;
    buffer_printf(description, "%s://", scheme->name);
    for (size_t i = 0; i < url->host_count; i++) {
        bool is_ipv6 = strchr(url->hosts[i].host, ':');
        buffer_printf(description, "%s%s%s%s:%u", i > 0 ? "," : "", is_ipv6 ? "[" : "",
                      url->hosts[i].host, is_ipv6 ? "]" : "", url->hosts[i].port);
    }
    buffer_printf(description, "%s%s%s", url->kind == REDIS_URL_SENTINELS ? "/" : "", url->name,
                  url->kind == REDIS_URL_SOCKET ? "?db=" : "/");
    buffer_add_number(description, url->database);
}
