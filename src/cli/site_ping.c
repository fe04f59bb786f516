#include "cli/site_ping.h"

#include <grp.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/random.h"
#include "fastcgi/response.h"
#include "health/site_check.h"
#include "pool/ping.h"

#define HSTS "Strict-Transport-Security"
#define PAGE_PATH "/api/event-log/me"
#define DOWNLOAD_PATH PAGE_PATH "/events.log"

enum { OVERSIZE_BYTES = 33 * 1024 }; /* past client_max_body_size in ingest.conf */

/* What the pool may say of a new visitor's batch. The word is also the finding's name. */
static const struct {
    const char *word, *cause;
} refusals[] = {
    {SITE_CHECK_NO_ROOT, "the root is missing"},
    {SITE_CHECK_VOLUME_FULL, "the volume is full"},
    {SITE_CHECK_NOT_WRITABLE, "the volume is read-only, or the root is another user's"},
    {SITE_CHECK_STUCK, "the volume does not answer"},
    {SITE_CHECK_LOCKED, "another process keeps the root's creation lock"},
    {SITE_CHECK_NO_REDIS, "Redis is unavailable"},
    {SITE_CHECK_QUOTA_FULL, "the quota is full"},
    {SITE_CHECK_LIMITED, "the limit on new logs in a minute has been reached"},
};

/* False after adding the failure. */
static bool ask(const struct site_access *site, const char *path, const char *cookie,
                struct curl_request request, struct curl_answer *answer, struct site_ping *result)
{
    struct problem problem;

    if (site_access_ask(site, path, cookie, request, answer, &problem))
        return true;
    *findings_add(&result->failures, "site_unreachable",
                  "Check the URL, and that nginx and all in front of it are running.") = problem;
    return false;
}

static size_t count_headers(const struct curl_answer *answer, const char *name)
{
    return curl_find_header(answer, name, &(struct text){0});
}

static void explain_socket(const struct settings *settings, struct findings *failures)
{
    struct stat socket;

    if (stat(settings->listen, &socket) != 0) {
        problem_set(findings_add(failures, "socket_unreachable",
                                 "Check `server` in http.conf, and FCGI_WEB_SERVER_ADDRS."),
                    "the pool answers on %s, but not to nginx", settings->listen);
        return;
    }
    const struct group *group = getgrgid(socket.st_gid);
    problem_set(findings_add(failures, "socket_unreachable",
                             "Give it the group of nginx's workers, with SocketGroup in "
                             "usagelogd.socket or else USAGE_SOCKET_GROUP, and see that `server` "
                             "in http.conf names it."),
                "nginx cannot open the pool's socket, %s, whose group is %s (%ju)",
                settings->listen, group ? group->gr_name : "unnamed", (uintmax_t)socket.st_gid);
}

/* nginx gives one answer for a pool that is stopped and one that it may not talk to. */
static void explain_bad_gateway(const struct settings *settings, struct findings *failures)
{
    struct ping_reply reply;
    struct problem here;
    enum ping_result result = ping_pool(settings, &reply, &here);

    if (result == PING_NO_POOL)
        problem_set(findings_add(failures, "pool_down",
                                 "Start usagelogd, or if it is on another host, run this there."),
                    "the pool is not running: nginx gets no answer from it, and %s", here.text);
    else if (result == PING_FORBIDDEN)
        problem_set(findings_add(failures, "pool_down", "Run this as root to learn which."),
                    "nginx gets no answer from the pool, which is stopped or has a socket of the "
                    "wrong group");
    else
        explain_socket(settings, failures);
}

static bool is_unknown_to_pool(const struct curl_answer *answer)
{
    struct text body = answer->body;

    return answer->status == 404 && text_skip(&body, TEXT("{\"error\":\"" RESPONSE_UNKNOWN_PATH));
}

/* For an answer with no Usage-Outcome header. Only its status is printed, never its text. */
static void explain_other_answer(const struct curl_answer *answer, struct findings *failures)
{
    uint64_t status = answer->status;

    if (is_unknown_to_pool(answer))
        problem_set(findings_add(failures, "unknown_paths",
                                 "Set BASE_PATH in usagelog.env to the path of this URL, and "
                                 "reload."),
                    "the pool got the request, but has another BASE_PATH than nginx");
    else if (status / 100 == 3)
        problem_set(findings_add(failures, "route_down",
                                 "Give the URL that visitors end up at, and see that its server "
                                 "block includes routes.conf. If they log in first, so must this, "
                                 "with --netrc-file or --header-file."),
                    "the answer was a redirect (HTTP %" PRIu64 ")", status);
    else if (status == 401 || status == 403)
        problem_set(findings_add(failures, "route_down",
                                 "Log in with --netrc-file or --header-file, run this where a "
                                 "visitor is let in, or check the access rules in ingest.conf."),
                    "something in front of the pool refused the request (HTTP %" PRIu64 ")",
                    status);
    else
        problem_set(findings_add(failures, "route_down",
                                 "Include routes.conf in the site's server block, and reload "
                                 "nginx. With a BASE_PATH, include what usagelog routes prints."),
                    "the route does not reach the pool: something else answered HTTP %" PRIu64,
                    status);
}

/* False after adding the failure. */
static bool has_reached_pool(const struct curl_answer *answer, const struct settings *settings,
                             struct findings *failures)
{
    struct text outcome;

    if (curl_find_header(answer, "Usage-Outcome", &outcome) == 0)
        explain_other_answer(answer, failures);
    else if (answer->status == 502)
        explain_bad_gateway(settings, failures);
    else if (text_equals(outcome, TEXT("unavailable")))
        problem_set(findings_add(failures, "not_hosted",
                                 "Set SERVER_MODE=true in usagelog.env, and restart usagelogd."),
                    "the pool refuses every batch, as nginx expects a hosted one");
    else if (text_equals(outcome, TEXT("rate_limited")))
        problem_set(findings_add(failures, "address_limited",
                                 "Behind a load balancer, set the real_ip lines in http.conf."),
                    "nginx gets too many requests from this address");
    else
        return true;
    return false;
}

/* Whether the pool answered the question. */
static bool check_batch(const struct site_access *site, struct site_ping *result)
{
    struct curl_answer answer;
    struct text word;

    if (!ask(site, SITE_INGEST_PATH, NULL, (struct curl_request){.payload = TEXT(SITE_CHECK_BODY)},
             &answer, result))
        return false;
    if (curl_find_header(&answer, SITE_CHECK_HEADER, &word) == 0) {
        if (has_reached_pool(&answer, site->settings, &result->failures))
            problem_set(
                findings_add(&result->warnings, "pool_not_asked", "Upgrade and restart usagelogd."),
                "the pool is older than this command, and cannot say whether a batch "
                "would be written");
        return false;
    }
    if (text_equals(word, TEXT(SITE_CHECK_OK)))
        return true;
    size_t i = 0;
    while (i < COUNT_OF(refusals) && !text_equals(word, text_from(refusals[i].word)))
        i++;
    bool is_known = i < COUNT_OF(refusals);
    problem_set(findings_add(&result->failures, is_known ? refusals[i].word : "batches_failing",
                             "On the pool's host, usagelog status gives the remedy."),
                "the pool answers, but would refuse a new visitor's batch%s%s",
                is_known ? ", as " : "", is_known ? refusals[i].cause : "");
    return true;
}

static bool is_lifetime(struct text name, struct text value)
{
    return (text_equals_any_case(name, TEXT("max-age")) ||
            text_equals_any_case(name, TEXT("s-maxage"))) &&
           !text_equals(text_trim(value), TEXT("0"));
}

/* Where one directive allows what another forbids, caches differ on which of them holds. */
static bool may_be_cached(const struct curl_answer *answer)
{
    bool forbids = false, allows = false;

    for (struct text lines = answer->headers; lines.length > 0;) {
        struct text line = text_take(&lines, '\n');
        struct text header = text_take(&line, ':');
        if (!text_ends_with_any_case(header, TEXT("Cache-Control")) && /* a CDN's own, too */
            !text_equals_any_case(header, TEXT("Surrogate-Control")))
            continue;
        while (line.length > 0) {
            struct text value = text_take(&line, ',');
            struct text name = text_trim(text_take(&value, '='));
            forbids |= text_equals_any_case(header, TEXT("Cache-Control")) &&
                       text_equals_any_case(name, TEXT("no-store"));
            allows |= text_equals_any_case(name, TEXT("public")) || is_lifetime(name, value);
        }
    }
    return allows || !forbids;
}

/*
 * Asks for a private route as a visitor, and then as a stranger, who must not get the visitor's
 * answer. The query is random, so a cache that keeps the answer serves it to no real visitor. True
 * if the route is known to be safe.
 */
static bool check_private(const struct site_access *site, const char *route, const char *name,
                          struct site_ping *result)
{
    const struct curl_request get = {.method = "GET"};
    struct curl_answer visitors, strangers;
    char random[sizeof "0123456789abcdef"];
    char path[sizeof DOWNLOAD_PATH "?check=" + sizeof random];

    random_hex(random, sizeof random);
    snprintf(path, sizeof path, "%s?check=%s", route, random);
    if (!ask(site, path, SITE_CHECK_COOKIE "=1", get, &visitors, result) ||
        is_unknown_to_pool(&visitors) || /* a local pool has no such page */
        !ask(site, path, NULL, get, &strangers, result))
        return false;
    if (count_headers(&visitors, SITE_CHECK_HEADER) == 0) {
        problem_set(findings_add(&result->warnings, "page_not_routed",
                                 "Take the shipped routes.conf, and let all in front of nginx pass "
                                 "cookies on."),
                    "a request for %s does not reach the pool with its cookies (HTTP %" PRIu64 ")",
                    name, visitors.status);
        return false;
    }
    bool was_cached = count_headers(&strangers, SITE_CHECK_HEADER) > 0;
    if (!was_cached && !may_be_cached(&visitors) &&
        (strangers.status != 200 || !may_be_cached(&strangers)))
        return true;
    problem_set(findings_add(&result->failures, "page_cacheable",
                             "Take the shipped fastcgi.conf and me.conf, and let all in front of "
                             "nginx obey and pass on Cache-Control: no-store under " PAGE_PATH "."),
                "%s %s, so a stranger could get a visitor's log", name,
                was_cached ? "is being cached" : "may be cached, by its Cache-Control");
    return false;
}

/*
 * Checks the headers that the site's own add_header lines give. nginx adds them to the pool's
 * answers, but not to its own refusals.
 */
static void check_headers(const struct site_access *site, struct findings *warnings)
{
    struct text origins = text_from(site->settings->allowed_origins);
    char oversize[OVERSIZE_BYTES];
    struct curl_request preflight = {.method = "OPTIONS", .origin = text_take(&origins, ',')};
    struct curl_request too_large = {.payload = {oversize, sizeof oversize}};
    struct curl_answer answer;
    struct problem problem;

    if (!site_access_ask(site, SITE_INGEST_PATH, NULL, preflight, &answer, &problem))
        return;
    if (count_headers(&answer, "Access-Control-Allow-Origin") > 1)
        problem_set(findings_add(warnings, "origin_header_twice",
                                 "Move the site's add_header line into its `location /`."),
                    "answers have Access-Control-Allow-Origin twice, so browsers on other origins "
                    "send no events");
    memset(oversize, ' ', sizeof oversize);
    if (count_headers(&answer, HSTS) > 0 &&
        site_access_ask(site, SITE_INGEST_PATH, NULL, too_large, &answer, &problem) &&
        count_headers(&answer, HSTS) == 0)
        problem_set(findings_add(warnings, "hsts_missing",
                                 "Repeat that add_header line, with `always`, in refusal.conf, "
                                 "me.conf, me-failure.conf and report.conf."),
                    "nginx's own refusals lack the site's " HSTS);
}

/* The pool checks the opt-outs before it reads a batch, and an empty batch is always invalid. */
void site_ping(const struct site_access *site, struct site_ping *result)
{
    struct curl_request empty_batch = {.payload = TEXT("{\"events\":[]}")};
    struct curl_answer answer;
    struct text outcome;

    if (!ask(site, SITE_INGEST_PATH, NULL, empty_batch, &answer, result) ||
        !has_reached_pool(&answer, site->settings, &result->failures))
        return;
    curl_find_header(&answer, "Usage-Outcome", &outcome);
    if (check_batch(site, result) && check_private(site, PAGE_PATH, "the visitor's page", result))
        check_private(site, DOWNLOAD_PATH, "the visitor's download", result);
    check_headers(site, &result->warnings);
    if (result->failures.count == 0)
        result->state = text_equals(outcome, TEXT("disabled")) ? "disabled" : "ok";
}
