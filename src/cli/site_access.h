/* The site that --url names, and the login that gets a request past what stands in front of it. */
#pragma once

#include "export/curl.h"

#define SITE_INGEST_PATH "/api/event-log/events"

#define SITE_URL_OPTION                                                                            \
    {                                                                                              \
        "url", "URL", "The site's address, with its BASE_PATH. Needs curl."                        \
    }
#define SITE_NETRC_OPTION                                                                          \
    {                                                                                              \
        "netrc-file", "FILE", "With --url, log in as this netrc file says."                        \
    }
#define SITE_HEADERS_OPTION                                                                        \
    {                                                                                              \
        "header-file", "FILE", "With --url, send each `Name: value` line of this file."            \
    }

enum { SITE_LOGIN_BYTES = 16 * 1024 };

/* It holds secrets, so end with site_access_wipe. */
struct site_access {
    struct endpoint base; /* with no final slash */
    const struct settings *settings;
    char netrc[SITE_LOGIN_BYTES];
    char headers[SITE_LOGIN_BYTES]; /* lines, with none for Cookie */
    char cookies[SITE_LOGIN_BYTES]; /* the value of Cookie */
};

struct site_options {
    const char *url, *netrc_file, *header_file; /* NULL if not given */
};

/* Returns a sysexits code, after saying what is wrong. With no --url, the site stays empty. */
MUST_CHECK int site_access_read(struct site_access *site, struct site_options options,
                                const struct settings *settings);

/*
 * Sends the request to `path` under the site, with the login. `cookie`, which may be NULL, goes
 * with the login's cookies.
 */
MUST_CHECK bool site_access_ask(const struct site_access *site, const char *path,
                                const char *cookie, struct curl_request request,
                                struct curl_answer *answer, struct problem *problem);

void site_access_wipe(struct site_access *site);
