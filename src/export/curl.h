/*
 * One request through the system's curl, so that HTTP and its TLS run outside our processes. Its
 * arguments never vary and its environment is a short list: all else is on standard input.
 *
 * It runs `curl -q --config -`, with braces in the URL as plain characters. A payload over 100 kB,
 * which is more than curl takes there, goes on a second descriptor. Of the environment, curl gets
 * only PATH, the variables for proxies, and the settings for certificates.
 */
#pragma once

#include "config/settings.h"
#include "export/endpoint.h"
#include "export/subprocess.h"

/* No text may hold a control character, except for the line ends in `headers` and `netrc`. */
struct curl_request {
    const struct endpoint *endpoint;
    const struct authorities *authorities;
    const char *method;  /* of a request with no body; NULL to POST the payload */
    struct text payload; /* one line of JSON */
    const char *token;   /* NULL or empty for none */
    struct text origin;  /* empty for none */
    struct text headers; /* more of them, one on each line */
    struct text netrc;   /* a netrc file's content, for a payload under 100 kB; empty for none */
};

struct curl_answer {
    uint64_t status;
    struct text headers;
    struct text body; /* as much as fits */
    char storage[32 * 1024];
};

/* True if an HTTP answer came, whatever its status. */
MUST_CHECK bool curl_send(const struct curl_request *request, struct time_limit *time_limit,
                          struct curl_answer *answer, struct problem *problem);

/* How often the answer has that header. `value` is the last one's, or empty. */
size_t curl_find_header(const struct curl_answer *answer, const char *name, struct text *value);
