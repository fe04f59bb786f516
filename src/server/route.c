#include "server/route.h"

#include <stdlib.h>

#include "base/clock.h"
#include "server/admit.h"
#include "server/append.h"
#include "server/probes.h"
#include "server/response.h"
#include "session/cookie.h"

/* From a check, that the request may go on. */
#define PASSED ANSWER_WRITTEN

void route_begin(struct exchange *exchange, int64_t now_us)
{
    const struct fastcgi *connection = &exchange->connection;

    request_read(&exchange->request, connection->request.envp,
                 (struct text){connection->body, connection->body_length});
    exchange->stage = STAGE_PARSE;
    exchange->started_us = now_us;
    exchange->storage = NULL;
    exchange->lines = exchange->set_cookie = TEXT("");
    exchange->log.fd = -1;
    exchange->days_moved = exchange->has_paid = exchange->made_log = false;
}

static enum answer check_request(struct service *service, const struct request *request)
{
    if (text_equals(request->method, TEXT("OPTIONS")))
        return ANSWER_PREFLIGHT;
    if (!text_equals(request->method, TEXT("POST")))
        return ANSWER_BAD_METHOD;
    if (request->expects_hosted && !service->settings->hosted) {
        faults_begin(&service->shared->faults, FAULT_NOT_HOSTED, "it sends USAGE_EXPECT_HOSTED");
        return ANSWER_NOT_HOSTED;
    }
    if (service->disabled)
        return ANSWER_DISABLED;
    if (request->asks_privacy && service->settings->honor_gpc)
        return ANSWER_OPTED_OUT;
    if (request_is_longer_than(request, BATCH_MAX_BYTES))
        return ANSWER_TOO_LARGE;
    return request_is_json(request) ? PASSED : ANSWER_BAD_TYPE;
}

static enum answer parse(const struct service *service, struct text body, struct buffer *lines)
{
    struct batch_reader reader = {
        .schema = &service->schema,
        .source = service->settings->hosted ? SOURCE_HOSTED_CLIENT : SOURCE_LOCAL_CLIENT,
        .stamp = &service->stamp,
        .lines = *lines,
    };
    enum batch_fault fault = batch_read(&reader, body);

    *lines = reader.lines;
    return fault ? answer_for_batch(fault, reader.event_fault) : PASSED;
}

static enum answer identify(struct service *service, const struct request *request,
                            struct identity *identity)
{
    struct credentials credentials = {.https = request->https, .now = service->stamp.second};

    if (!service->settings->hosted)
        return PASSED;
    for (size_t i = 0; i < request->cookie_header_count; i++)
        identity_add_header(&service->identifier, &credentials, request->cookie_headers[i]);
    bool found = identity_find(&service->identifier, &credentials, identity);
    stats_add(service->stats, COUNTER_OWN_COOKIE_FAILURES, identity->own_cookie_failed);
    stats_add(service->stats, COUNTER_FLASK_COOKIE_FAILURES, identity->flask_cookie_failed);
    return found ? PASSED : ANSWER_SESSION_CLOSED;
}

/* Moves what the later stages need off the stack. */
static enum answer keep(struct service *service, struct exchange *exchange, struct text lines,
                        const struct identity *identity)
{
    struct text cookie = buffer_text(&identity->set_cookie);

    exchange->storage = malloc(lines.length + cookie.length + 1);
    if (!exchange->storage)
        return ANSWER_NO_MEMORY;
    memcpy(exchange->storage, lines.data, lines.length);
    memcpy(exchange->storage + lines.length, cookie.data, cookie.length);
    exchange->lines = (struct text){exchange->storage, lines.length};
    exchange->set_cookie = (struct text){exchange->storage + lines.length, cookie.length};
    exchange->identity = *identity;
    log_init(&exchange->log, &service->root,
             service->settings->hosted ? log_place_of(&identity->id) : LOG_PLACE_LOCAL);
    return PASSED;
}

static void parse_and_identify(struct service *service, struct exchange *exchange)
{
    char line_storage[BATCH_MAX_LINE_BYTES];
    char cookie_storage[COOKIE_MAX_BYTES];
    struct buffer lines = BUFFER_OVER(line_storage);
    struct identity identity = {.set_cookie = BUFFER_OVER(cookie_storage)};

    enum answer answer = check_request(service, &exchange->request);
    if (answer == PASSED)
        answer = parse(service, exchange->request.body, &lines);
    if (answer == PASSED)
        answer = identify(service, &exchange->request, &identity);
    if (answer == PASSED)
        answer = keep(service, exchange, buffer_text(&lines), &identity);
    exchange->answer = answer;
    exchange->stage = answer == PASSED ? STAGE_ADMIT : STAGE_ANSWER;
}

static void finish(struct exchange *exchange, struct text response)
{
    fastcgi_send(&exchange->connection, response);
    log_close(&exchange->log);
    free(exchange->storage);
    exchange->stage = STAGE_IDLE;
}

static void answer_probe(struct service *service, struct exchange *exchange, struct text name)
{
    char storage[FASTCGI_MAX_RESPONSE_BYTES];
    struct buffer response = BUFFER_OVER(storage);

    probes_answer(service, &exchange->request, name, &response);
    finish(exchange, buffer_text(&response));
}

static void dispatch(struct service *service, struct exchange *exchange)
{
    struct text path = exchange->request.path;

    if (!text_skip(&path, text_from(service->settings->base_path)))
        path = TEXT("");
    if (text_equals(path, TEXT("api/event-log/events")) || text_equals(path, TEXT("api/usage")))
        parse_and_identify(service, exchange);
    else
        answer_probe(service, exchange, text_skip(&path, TEXT("api/event-log/")) ? path : TEXT(""));
}

static void answer(struct service *service, struct exchange *exchange, int64_t now_us)
{
    char storage[FASTCGI_MAX_RESPONSE_BYTES];
    char cookie_storage[COOKIE_MAX_BYTES];
    struct buffer response = BUFFER_OVER(storage);

    /* Only a batch that is written, and stays so, moves the cookie's days on. */
    if (exchange->days_moved && exchange->answer == ANSWER_WRITTEN) {
        struct credentials sender = {.https = exchange->request.https,
                                     .now = service->stamp.second};
        exchange->identity.set_cookie = BUFFER_OVER(cookie_storage);
        identity_renew(&service->identifier, &sender, &exchange->identity);
        exchange->set_cookie = buffer_text(&exchange->identity.set_cookie);
    }
    stats_add_answer(service->stats, exchange->answer, now_us - exchange->started_us);
    response_write(&response, exchange, service->settings);
    finish(exchange, buffer_text(&response));
}

/* A batch that is waiting for a lock is not recorded if recording has been turned off since. */
static void take_up(struct service *service, struct exchange *exchange)
{
    if (exchange->stage == STAGE_PARSE) {
        dispatch(service, exchange);
    } else if (service->disabled) {
        exchange->set_cookie = TEXT("");
        exchange_conclude(exchange, ANSWER_DISABLED);
    }
}

void route_serve(struct service *service, struct exchange *const *group, size_t count)
{
    service_begin_group(service);
    for (size_t i = 0; i < count; i++)
        take_up(service, group[i]);
    admit_group(service, group, count);
    append_group(service, group, count);

    int64_t now_us = clock_now_us();
    for (size_t i = 0; i < count; i++)
        if (group[i]->stage == STAGE_ANSWER)
            answer(service, group[i], now_us);
}
