#include "ingest/ingest.h"

#include <stdlib.h>

#include "ingest/batch_key.h"
#include "session/cookie.h"

/* This and the next three give ANSWER_NONE if the request may go on. */
static enum answer check_request(struct service *service, const struct request *request,
                                 bool has_stopped)
{
    if (text_equals(request->method, TEXT("OPTIONS")))
        return ANSWER_PREFLIGHT;
    if (!text_equals(request->method, TEXT("POST")))
        return ANSWER_BAD_METHOD;
    if (service_is_in_wrong_mode(service, request)) {
        faults_begin(&service->shared->faults, FAULT_NOT_HOSTED, "it sends USAGE_EXPECT_HOSTED");
        return ANSWER_NOT_HOSTED;
    }
    if (service->disabled)
        return ANSWER_DISABLED;
    if (has_stopped || (request->asks_privacy && service->settings->honor_gpc))
        return ANSWER_OPTED_OUT;
    if (request->is_bot && service->settings->ignore_bots)
        return ANSWER_IGNORED;
    if (request_is_longer_than(request, BATCH_MAX_BYTES))
        return ANSWER_TOO_LARGE;
    return request_is_json(request) ? ANSWER_NONE : ANSWER_BAD_TYPE;
}

static enum answer parse(const struct service *service, struct exchange *exchange,
                         struct buffer *lines)
{
    struct refused_events *known = &service->shared->stats.refused_events;
    struct refused_event refused[BATCH_MAX_EVENTS];
    struct batch_reader reader = {
        .schema = &service->schema,
        .source = exchange->batch.is_hosted ? SOURCE_HOSTED_CLIENT : SOURCE_LOCAL_CLIENT,
        .stamp = &service->stamp,
        .lines = *lines,
        .skips_unknown = service->settings->skip_unknown,
        .refused = refused,
    };
    enum batch_fault fault = batch_read(&reader, exchange->request.body);

    *lines = reader.lines;
    if (fault == BATCH_OUTSIDE_SCHEMA) {
        refused_events_note_refusal(known, &reader, service->now_us / 1000);
        return answer_for_event(batch_cause(&reader));
    }
    if (fault)
        return answer_for_batch(fault);
    exchange->batch.key = batch_key(reader.id, reader.events);
    refused_events_list(known, refused, reader.refused_count, &exchange->batch.skipped);
    return ANSWER_NONE;
}

static enum answer identify(struct service *service, const struct credentials *sender,
                            struct identity *identity)
{
    bool found = identity_find(&service->identifier, sender, identity);

    stats_add(service->stats, COUNTER_OWN_COOKIE_FAILURES, identity->own_cookie_failed);
    stats_add(service->stats, COUNTER_FLASK_COOKIE_FAILURES, identity->flask_cookie_failed);
    return found ? ANSWER_NONE : ANSWER_SESSION_CLOSED;
}

/* Copies the lines and the cookie from the stack to the exchange's storage, for later stages. */
static enum answer keep(struct exchange *exchange, struct text lines)
{
    struct text cookie = buffer_text(&exchange->batch.identity.set_cookie);
    char *copy = malloc(lines.length + cookie.length + 1); /* both may be empty */

    if (!copy)
        return ANSWER_NO_MEMORY;
    memcpy(copy, lines.data, lines.length);
    memcpy(copy + lines.length, cookie.data, cookie.length);
    exchange->storage = copy;
    exchange->batch.lines = (struct text){copy, lines.length};
    exchange->batch.set_cookie = (struct text){copy + lines.length, cookie.length};
    return ANSWER_NONE;
}

static enum step choose_log(struct service *service, struct exchange *exchange)
{
    struct log_place place = LOG_PLACE_LOCAL;

    if (exchange->batch.is_hosted) {
        limits_begin(&exchange->admission, &exchange->batch.identity.id);
        place = log_place_of(&exchange->batch.identity.id);
    }
    log_init(&exchange->log, &service->root, place);
    return STEP_BATCH;
}

enum step ingest_begin(struct service *service, struct exchange *exchange)
{
    char line_storage[BATCH_MAX_LINE_BYTES];
    char cookie_storage[COOKIE_MAX_BYTES];
    struct buffer lines = BUFFER_OVER(line_storage);
    struct batch_progress *batch = &exchange->batch;
    struct credentials sender = {0};

    batch->is_hosted = service->settings->hosted;
    if (batch->is_hosted)
        sender =
            request_credentials(&exchange->request, &service->identifier, service->stamp.second);
    batch->identity.set_cookie = BUFFER_OVER(cookie_storage);
    enum answer answer = check_request(service, &exchange->request, sender.has_stopped);
    if (answer == ANSWER_NONE)
        answer = parse(service, exchange, &lines);
    bool is_hello = answer == ANSWER_HELLO;
    if (answer == ANSWER_NONE || is_hello)
        answer = batch->is_hosted ? identify(service, &sender, &batch->identity) : ANSWER_NONE;
    if (answer == ANSWER_NONE)
        answer = keep(exchange, buffer_text(&lines));
    batch->identity.set_cookie = (struct buffer){0};
    if (answer != ANSWER_NONE)
        return exchange_conclude(exchange, answer);
    batch->is_identified = true;
    return is_hello ? exchange_conclude(exchange, ANSWER_HELLO) : choose_log(service, exchange);
}

enum step ingest_handle_erased_id(struct service *service, struct exchange *exchange,
                                  enum tombstone_state erased)
{
    if (erased == TOMBSTONE_LATE) {
        exchange->batch.is_identified = false;
        return exchange_conclude(exchange, ANSWER_IGNORED);
    }
    identity_start_afresh(&exchange->batch.identity);
    exchange->batch.replaces_erased_id = true;
    return choose_log(service, exchange);
}
