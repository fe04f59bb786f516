#include "pool/routes.h"

#include <stdio.h>

#include "fastcgi/response.h"
#include "health/health.h"
#include "health/probes.h"
#include "health/site_check.h"
#include "ingest/ingest.h"
#include "ingest/reply.h"
#include "visitor/me.h"
#include "visitor/reply.h"

const struct route routes_table[] = {
    {"api/event-log/events", .begin = ingest_begin, .write = ingest_reply_write},
    {"api/usage", .begin = ingest_begin, .write = ingest_reply_write},

    {"api/event-log/healthz", "GET, HEAD", .write = probes_write_healthz},
    {"api/event-log/readyz", "GET, HEAD", probes_check_redis, .write = probes_write_readyz},
    {"api/event-log/metrics", "GET, HEAD", probes_count_logs, probes_keep_count,
     .write = probes_write_metrics},

    {ME_PATH, "GET, HEAD", me_read_log, me_make_page, visitor_reply_write, .is_hosted_only = true},
    {ME_PATH "/", "GET, HEAD", me_read_log, me_make_page, visitor_reply_write,
     .is_hosted_only = true},
    {ME_PATH "/style.css", "GET, HEAD", me_send_styles, NULL, visitor_reply_write,
     .is_hosted_only = true},
    {ME_PATH "/events.log", "GET, HEAD", me_open_log, me_begin_download, visitor_reply_write,
     .is_hosted_only = true},
    {ME_PATH "/erase", "POST", me_erase, me_confirm_erasure, visitor_reply_write,
     .is_hosted_only = true},
    {ME_PATH "/stop", "POST", me_stop, NULL, visitor_reply_write, .is_hosted_only = true},
    {ME_PATH "/resume", "POST", me_resume, NULL, visitor_reply_write, .is_hosted_only = true},
    {0},
};

static const struct route *find_path(const struct route *table, const struct request *request,
                                     const struct settings *settings)
{
    struct text path = request->path;

    if (!text_skip(&path, text_from(settings->base_path)))
        return NULL;
    for (const struct route *route = table; route->path; route++)
        if (text_equals(path, text_from(route->path)))
            return settings->hosted || !route->is_hosted_only ? route : NULL;
    return NULL;
}

static bool allows(const struct route *route, struct text method)
{
    for (struct text rest = text_from(route->methods); rest.length > 0;)
        if (text_equals(text_trim(text_take(&rest, ',')), method))
            return true;
    return !route->methods;
}

/* Whether the path is the ingest route's under some BASE_PATH. */
static bool is_meant_for_ingest(const struct route *table, struct text path)
{
    for (const struct route *route = table; route->path; route++)
        if (route->begin == ingest_begin && text_ends_with_any_case(path, text_from(route->path)))
            return true;
    return false;
}

static enum piece refuse(struct service *service, struct exchange *exchange, struct buffer *piece)
{
    const struct route *route = find_path(service->routes, &exchange->request, service->settings);
    char message[sizeof "expected OPTIONS"];

    if (!route) {
        if (is_meant_for_ingest(service->routes, exchange->request.path))
            health_note_unknown_path(service);
        response_start(piece, 404);
        response_add_error(piece, RESPONSE_UNKNOWN_PATH ", healthz, readyz or metrics");
        return PIECE_LAST;
    }
    snprintf(message, sizeof message, "expected %.*s", (int)strcspn(route->methods, ","),
             route->methods);
    response_start(piece, 405);
    buffer_printf(piece, "Allow: %s\r\n", route->methods);
    response_add_error(piece, message);
    return PIECE_LAST;
}

const struct route *routes_find(const struct route *table, const struct request *request,
                                const struct settings *settings)
{
    static const struct route refusal = {.write = refuse};
    static const struct route page_refusal = {.begin = me_refuse_method,
                                              .write = visitor_reply_write};
    static const struct route status = {.begin = probes_check_redis, .write = probes_write_status};
    const struct route *route = find_path(table, request, settings);

    if (request->asks_status)
        return &status;
    if (route && allows(route, request->method)) {
        const struct route *check = site_check_find_route(request);
        return check ? check : route;
    }
    return route && route->write == visitor_reply_write ? &page_refusal : &refusal;
}
