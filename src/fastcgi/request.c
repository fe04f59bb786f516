#include "fastcgi/request.h"

static bool is_set(struct text value, struct text word)
{
    return text_equals_any_case(text_trim(value), word);
}

/* A web server may join the headers that have one name, with commas. */
static bool has_item(struct text list, struct text word)
{
    while (list.length > 0)
        if (is_set(text_take(&list, ','), word))
            return true;
    return false;
}

static void read_header(struct request *request, struct text header)
{
    if (text_skip(&header, TEXT("COOKIE="))) {
        if (request->cookie_header_count < REQUEST_MAX_COOKIE_HEADERS)
            request->cookie_headers[request->cookie_header_count++] = header;
    } else if (text_skip(&header, TEXT("ORIGIN="))) {
        request->origin = header;
    } else if (text_skip(&header, TEXT("HOST="))) {
        request->host = header;
    } else if (text_skip(&header, TEXT("SEC_FETCH_SITE="))) {
        request->fetch_site = header;
    } else if (text_skip(&header, TEXT("SEC_GPC=")) || text_skip(&header, TEXT("DNT="))) {
        request->asks_privacy |= has_item(header, TEXT("1"));
    }
}

/* DOCUMENT_URI is the path as nginx matched it. Other servers give only REQUEST_URI. */
static void read_parameter(struct request *request, struct text parameter)
{
    if (text_skip(&parameter, TEXT("HTTP_")))
        read_header(request, parameter);
    else if (text_skip(&parameter, TEXT("REQUEST_METHOD=")))
        request->method = parameter;
    else if (text_skip(&parameter, TEXT("DOCUMENT_URI=")))
        request->path = parameter;
    else if (request->path.length == 0 && text_skip(&parameter, TEXT("REQUEST_URI=")))
        request->path = text_take(&parameter, '?');
    else if (text_skip(&parameter, TEXT("CONTENT_TYPE=")))
        request->content_type = parameter;
    else if (text_skip(&parameter, TEXT("CONTENT_LENGTH=")))
        request->content_length = parameter;
    else if (text_skip(&parameter, TEXT("REMOTE_ADDR=")))
        request->address = parameter;
    else if (text_skip(&parameter, TEXT("HTTPS=")))
        request->https |= is_set(parameter, TEXT("on")) || is_set(parameter, TEXT("1"));
    else if (text_skip(&parameter, TEXT("REQUEST_SCHEME=")))
        request->https |= is_set(parameter, TEXT("https"));
    else if (text_skip(&parameter, TEXT("USAGE_EXPECT_HOSTED=")))
        request->expects_hosted = true;
    else if (text_skip(&parameter, TEXT("USAGE_BOT=")))
        request->is_bot = is_set(parameter, TEXT("1"));
    else if (text_skip(&parameter, TEXT("USAGE_RECEIPT=")))
        request->asks_receipt = is_set(parameter, TEXT("1"));
    else if (text_skip(&parameter, TEXT("USAGE_ASK_STATUS=")))
        request->asks_status = true;
}

void request_read(struct request *request, char *const *parameters, struct text body)
{
    request->method = request->path = request->origin = request->address = TEXT("");
    request->content_type = request->content_length = TEXT("");
    request->host = request->fetch_site = TEXT("");
    request->cookie_header_count = 0;
    request->https = request->expects_hosted = request->asks_status = request->asks_privacy =
        request->asks_receipt = request->is_bot = false;
    request->body = body;
    for (; *parameters; parameters++)
        read_parameter(request, text_from(*parameters));
}

bool request_is_json(const struct request *request)
{
    struct text suffix = TEXT("+json");
    struct text rest = request->content_type;
    struct text subtype = text_trim(text_take(&rest, ';'));

    if (!text_equals_any_case(text_take(&subtype, '/'), TEXT("application")))
        return false;
    return text_equals_any_case(subtype, TEXT("json")) ||
           (subtype.length > suffix.length && text_ends_with_any_case(subtype, suffix));
}

bool request_is_longer_than(const struct request *request, size_t limit)
{
    uint64_t declared = 0;

    return request->body.length > limit ||
           (text_to_number(request->content_length, &declared) && declared > limit);
}

static struct text without_port(struct text host, struct text port)
{
    if (text_ends_with_any_case(host, port))
        host.length -= port.length;
    return host;
}

/*
 * Sec-Fetch-Site is right even behind a proxy that changes Host, but browsers send it only over
 * HTTPS and to localhost. Without it, Origin is compared with Host. An https:// origin may be our
 * own even if the request came without HTTPS, since a proxy may have ended the TLS.
 */
bool request_is_from_other_origin(const struct request *request)
{
    struct text host = request->origin;

    if (request->fetch_site.length > 0)
        return !is_set(request->fetch_site, TEXT("same-origin")) &&
               !is_set(request->fetch_site, TEXT("none"));
    if (request->origin.length == 0)
        return false;
    bool is_https = text_skip(&host, TEXT("https://"));
    if (!is_https && (request->https || !text_skip(&host, TEXT("http://"))))
        return true;
    struct text default_port = is_https ? TEXT(":443") : TEXT(":80");
    return !text_equals_any_case(without_port(host, default_port),
                                 without_port(request->host, default_port));
}

struct credentials request_credentials(const struct request *request,
                                       const struct identifier *identifier, time_t now)
{
    struct credentials credentials = {.https = request->https, .now = now};

    for (size_t i = 0; i < request->cookie_header_count; i++)
        identity_add_header(identifier, &credentials, request->cookie_headers[i]);
    return credentials;
}

struct text request_find_origin(const struct request *request, struct text origins)
{
    while (origins.length > 0)
        if (text_equals_any_case(text_take(&origins, ','), request->origin))
            return request->origin;
    return TEXT("");
}
