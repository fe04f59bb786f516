#include "cli/site_ping.h"

#include <grp.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/diag.h"
#include "export/curl.h"
#include "fastcgi/response.h"
#include "pool/ping.h"

#define ROUTE "/api/event-log/events"
#define HSTS "Strict-Transport-Security"

enum {
    PATIENCE_MS = 20000,        /* nginx waits 15 s for a pool that hangs */
    OVERSIZE_BYTES = 33 * 1024, /* past client_max_body_size in ingest.conf */
};

bool site_ping_find_route(struct endpoint *route, const char *url)
{
    struct text rest = text_trim(text_from(url));
    struct text scheme = text_take(&rest, ':');
    char secure[ENDPOINT_URL_BYTES];
    struct problem problem;

    while (text_ends_with_any_case(rest, TEXT("/")))
        rest.length--;
    const char *path = text_ends_with_any_case(rest, TEXT(ROUTE)) ? "" : ROUTE;
    /* The export's grammar keeps curl to the host that is named. Here plain HTTP will do too. */
    return (text_equals_any_case(scheme, TEXT("http")) ||
            text_equals_any_case(scheme, TEXT("https"))) &&
           snprintf(secure, sizeof secure, "https:%.*s%s", TEXT_ARGS(rest), path) <
               (int)sizeof secure &&
           endpoint_parse(route, text_from(secure), &problem) &&
           snprintf(route->url, sizeof route->url, "%.*s:%.*s%s", TEXT_ARGS(scheme),
                    TEXT_ARGS(rest), path) > 0;
}

static bool ask(struct curl_request request, struct curl_answer *answer, struct problem *problem)
{
    struct patience patience = {.deadline_ms = clock_now_ms() + PATIENCE_MS, .stop_fd = -1};

    return curl_send(&request, &patience, answer, problem);
}

static size_t count_headers(const struct curl_answer *answer, const char *name)
{
    return curl_find_header(answer, name, &(struct text){0});
}

static void blame_socket(const struct settings *settings, struct problem *problem)
{
    struct stat socket;

    if (stat(settings->listen, &socket) != 0) {
        problem_set(problem,
                    "the pool answers on %s, but not to nginx; check `server` in http.conf, and "
                    "FCGI_WEB_SERVER_ADDRS",
                    settings->listen);
        return;
    }
    const struct group *group = getgrgid(socket.st_gid);
    problem_set(problem,
                "nginx cannot open the pool's socket, %s, whose group is %s (%ju); give it the "
                "group of nginx's workers, with SocketGroup in usagelogd.socket or else "
                "USAGE_SOCKET_GROUP, and see that `server` in http.conf names it",
                settings->listen, group ? group->gr_name : "unnamed", (uintmax_t)socket.st_gid);
}

/* nginx gives one answer for a pool that is stopped and one that it may not talk to. */
static void explain_silence(const struct settings *settings, struct problem *problem)
{
    struct ping_reply reply;
    struct problem here;
    enum ping_result result = ping_pool(settings, &reply, &here);

    if (result == PING_NO_POOL)
        problem_set(problem,
                    "the pool is not running: nginx gets no answer from it, and %s; start "
                    "usagelogd, or if it is on another host, run this there",
                    here.text);
    else if (result == PING_FORBIDDEN)
        problem_set(problem, "nginx gets no answer from the pool, which is stopped or has a socket "
                             "of the wrong group; run this as root to learn which");
    else
        blame_socket(settings, problem);
}

/* For an answer with no outcome. Nothing of it is repeated but its status. */
static void explain_stranger(const struct curl_answer *answer, struct problem *problem)
{
    struct text body = answer->body;
    uint64_t status = answer->status;

    if (status == 404 && text_skip(&body, TEXT("{\"error\":\"" RESPONSE_UNKNOWN_PATH)))
        problem_set(problem, "the pool got the request, but has another BASE_PATH than nginx; set "
                             "BASE_PATH in usagelog.env to the path of this URL, and reload");
    else if (status / 100 == 3)
        problem_set(problem,
                    "the answer was a redirect (HTTP %" PRIu64 "); give the URL that visitors end "
                    "up at, and see that its server block includes routes.conf",
                    status);
    else if (status == 401 || status == 403)
        problem_set(problem,
                    "something in front of the pool refused the request (HTTP %" PRIu64 "); run "
                    "this where a visitor is let in, or check the access rules in ingest.conf",
                    status);
    else
        problem_set(problem,
                    "the route does not reach the pool: something else answered HTTP %" PRIu64
                    "; include routes.conf in the site's server block, with the path of this URL "
                    "in front of its locations, and reload nginx",
                    status);
}

static const char *judge(const struct curl_answer *answer, const struct settings *settings,
                         struct problem *problem)
{
    struct text outcome;

    if (curl_find_header(answer, "Usage-Outcome", &outcome) == 0)
        explain_stranger(answer, problem);
    else if (answer->status == 502)
        explain_silence(settings, problem);
    else if (text_equals(outcome, TEXT("unavailable")))
        problem_set(problem, "the pool refuses every batch, as nginx expects a hosted one; set "
                             "SERVER_MODE=true in usagelog.env, and restart usagelogd");
    else if (text_equals(outcome, TEXT("rate_limited")))
        problem_set(problem, "nginx gets too many requests from this address; behind a load "
                             "balancer, set the real_ip lines in http.conf");
    else
        return text_equals(outcome, TEXT("disabled")) ? "disabled" : "ok";
    return NULL;
}

/* The site's own add_header lines reach the pool's answers, and not nginx's refusals. */
static void check_headers(const struct endpoint *route, const struct settings *settings)
{
    struct text origins = text_from(settings->allowed_origins);
    char oversize[OVERSIZE_BYTES];
    struct curl_answer answer;
    struct problem problem;

    if (!ask((struct curl_request){route, &settings->authorities, .method = "OPTIONS",
                                   .origin = text_take(&origins, ',')},
             &answer, &problem))
        return;
    if (count_headers(&answer, "Access-Control-Allow-Origin") > 1)
        diag_warning("answers have Access-Control-Allow-Origin twice, so browsers on other origins "
                     "send no events; move the site's add_header line into its `location /`");
    memset(oversize, ' ', sizeof oversize);
    if (count_headers(&answer, HSTS) > 0 &&
        ask((struct curl_request){route, &settings->authorities,
                                  .payload = {oversize, sizeof oversize}},
            &answer, &problem) &&
        count_headers(&answer, HSTS) == 0)
        diag_warning("nginx's own refusals lack the site's " HSTS "; repeat that add_header line, "
                     "with `always`, in refusal.conf");
}

/* The pool checks the opt-outs before it reads a batch, and an empty batch is always invalid. */
const char *site_ping(const struct endpoint *route, const struct settings *settings,
                      struct problem *problem)
{
    struct curl_answer answer;

    if (!ask((struct curl_request){route, &settings->authorities,
                                   .payload = TEXT("{\"events\":[]}")},
             &answer, problem)) {
        problem_locate(problem, "no answer from %.200s", route->url);
        return NULL;
    }
    const char *state = judge(&answer, settings, problem);
    if (!state)
        return NULL;
    if (strcmp(state, "disabled") == 0)
        diag_warning("the pool answers, but recording is off; run usagelog enable, or unset "
                     "USAGE_RECORDING_DISABLED in usagelog.env and reload");
    check_headers(route, settings);
    return state;
}
