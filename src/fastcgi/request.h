/* What the pool reads from a request's FastCGI parameters. An absent one is empty. */
#pragma once

#include "base/text.h"
#include "session/identity.h"

enum { REQUEST_MAX_COOKIE_HEADERS = 32 };

struct request {
    struct text method;
    struct text path; /* without the query string */
    struct text content_type;
    struct text content_length;
    struct text origin;
    struct text host;
    struct text fetch_site;
    struct text address;
    struct text cookie_headers[REQUEST_MAX_COOKIE_HEADERS];
    size_t cookie_header_count;
    bool https;
    bool expects_hosted;
    bool asks_status;  /* a parameter that no HTTP request can make a web server send */
    bool asks_privacy; /* Sec-GPC or DNT */
    bool asks_receipt; /* as the browser client does */
    bool is_bot;       /* by nginx's map */
    struct text body;
};

/* `parameters` are NAME=value strings, ended by NULL. The request points into them. */
void request_read(struct request *request, char *const *parameters, struct text body);

/* application/json, or an application type that ends in +json. */
bool request_is_json(const struct request *request);

bool request_is_longer_than(const struct request *request, size_t limit);

/*
 * By the headers that a browser sends. Other clients send none of them, and get false. That is
 * safe, since they cannot be tricked into sending a visitor's cookies.
 */
bool request_is_from_other_origin(const struct request *request);

struct credentials request_credentials(const struct request *request,
                                       const struct identifier *identifier, time_t now);

/* The request's origin if the comma list `origins` has it, or else the empty text. */
struct text request_find_origin(const struct request *request, struct text origins);
