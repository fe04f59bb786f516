#include "ingest/ingest.h"

#include <stdlib.h>

#include "base/clock.h"
#include "health/health.h"
#include "ingest/batch_key.h"
#include "ingest/reply.h"
#include "session/cookie.h"

/* The exchange's `storage`. */
struct kept {
    struct refused_kind_list skipped;
    bool has_fresh_id; /* in place of an erased one, so the cookie is still to be made */
    char texts[];      /* the lines, then the cookie */
};

/* This and the next three give ANSWER_NONE if the request may go on. */
static enum answer check_request(struct service *service, const struct request *request,
                                 const struct credentials *sender)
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
    if (sender->has_stopped || (request->asks_privacy && service->settings->honor_gpc))
        return ANSWER_OPTED_OUT;
    if (request->is_bot && service->settings->ignore_bots)
        return ANSWER_IGNORED;
    if (request_is_longer_than(request, BATCH_MAX_BYTES))
        return ANSWER_TOO_LARGE;
    return request_is_json(request) ? ANSWER_NONE : ANSWER_BAD_TYPE;
}

static enum answer parse(const struct service *service, struct exchange *exchange,
                         struct buffer *lines, struct refused_kind_list *skipped)
{
    struct refused_events *known = &service->shared->stats.refused_events;
    struct refused_event refused[BATCH_MAX_EVENTS];
    struct batch_reader reader = {
        .schema = &service->schema,
        .source = service->settings->hosted ? SOURCE_HOSTED_CLIENT : SOURCE_LOCAL_CLIENT,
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
    refused_events_list(known, refused, reader.refused_count, skipped);
    return ANSWER_NONE;
}

static enum answer identify(struct service *service, const struct credentials *sender,
                            struct identity *identity)
{
    if (!service->settings->hosted)
        return ANSWER_NONE;
    bool found = identity_find(&service->identifier, sender, identity);
    stats_add(service->stats, COUNTER_OWN_COOKIE_FAILURES, identity->own_cookie_failed);
    stats_add(service->stats, COUNTER_FLASK_COOKIE_FAILURES, identity->flask_cookie_failed);
    return found ? ANSWER_NONE : ANSWER_SESSION_CLOSED;
}

/* Moves what the later stages need off the stack. */
static enum answer keep(struct exchange *exchange, struct text lines,
                        const struct refused_kind_list *skipped)
{
    struct text cookie = buffer_text(&exchange->batch.identity.set_cookie);
    struct kept *kept = malloc(sizeof *kept + lines.length + cookie.length);

    if (!kept)
        return ANSWER_NO_MEMORY;
    *kept = (struct kept){.skipped = *skipped};
    memcpy(kept->texts, lines.data, lines.length);
    memcpy(kept->texts + lines.length, cookie.data, cookie.length);
    exchange->storage = kept;
    exchange->batch.lines = (struct text){kept->texts, lines.length};
    exchange->batch.set_cookie = (struct text){kept->texts + lines.length, cookie.length};
    return ANSWER_NONE;
}

static enum step aim_at_log(struct service *service, struct exchange *exchange)
{
    const struct log_id *id = &exchange->batch.identity.id;

    if (service->settings->hosted)
        limits_begin(&exchange->admission, id);
    log_init(&exchange->log, &service->root,
             service->settings->hosted ? log_place_of(id) : LOG_PLACE_LOCAL);
    return STEP_BATCH;
}

enum step ingest_begin(struct service *service, struct exchange *exchange)
{
    char line_storage[BATCH_MAX_LINE_BYTES];
    char cookie_storage[COOKIE_MAX_BYTES];
    struct buffer lines = BUFFER_OVER(line_storage);
    struct identity *identity = &exchange->batch.identity;
    struct refused_kind_list skipped = {0};
    struct credentials sender = {0};

    if (service->settings->hosted)
        sender =
            request_credentials(&exchange->request, &service->identifier, service->stamp.second);
    identity->set_cookie = BUFFER_OVER(cookie_storage);
    enum answer answer = check_request(service, &exchange->request, &sender);
    if (answer == ANSWER_NONE)
        answer = parse(service, exchange, &lines, &skipped);
    bool is_hello = answer == ANSWER_HELLO;
    if (answer == ANSWER_NONE || is_hello)
        answer = identify(service, &sender, identity);
    if (answer == ANSWER_NONE)
        answer = keep(exchange, buffer_text(&lines), &skipped);
    identity->set_cookie = (struct buffer){0};
    if (answer != ANSWER_NONE)
        return exchange_conclude(exchange, answer);
    exchange->batch.is_identified = true;
    return is_hello ? exchange_conclude(exchange, ANSWER_HELLO) : aim_at_log(service, exchange);
}

enum step ingest_leave_erased_id(struct service *service, struct exchange *exchange,
                                 enum tombstone_state erased)
{
    struct kept *kept = exchange->storage;

    if (erased == TOMBSTONE_LATE) {
        exchange->batch.is_identified = false;
        return exchange_conclude(exchange, ANSWER_IGNORED);
    }
    identity_start_afresh(&exchange->batch.identity);
    kept->has_fresh_id = true;
    return aim_at_log(service, exchange);
}

/* An ID that came with a batch that was refused may have been erased, so it is not given back. */
static bool gets_cookies(const struct service *service, const struct exchange *exchange)
{
    if (!service->settings->hosted || !exchange->batch.is_identified)
        return false;
    return exchange->answer == ANSWER_WRITTEN || exchange->answer == ANSWER_HELLO ||
           (exchange->batch.identity.is_new && exchange->answer != ANSWER_DISABLED);
}

/* Only a batch that is written, and stays so, moves the cookie's days on. */
static void add_cookies(const struct service *service, const struct exchange *exchange,
                        struct buffer *headers)
{
    char id_storage[COOKIE_MAX_BYTES];
    char receipt_storage[COOKIE_MAX_BYTES / 2];
    struct buffer receipt = BUFFER_OVER(receipt_storage);
    const struct kept *kept = exchange->storage;
    struct credentials sender = {.https = exchange->request.https, .now = service->stamp.second};
    struct identity identity = exchange->batch.identity;
    struct text id_cookie = exchange->batch.set_cookie;
    bool is_written = exchange->answer == ANSWER_WRITTEN;

    if (kept->has_fresh_id || (is_written && exchange->batch.days_moved)) {
        identity.set_cookie = BUFFER_OVER(id_storage);
        identity_renew(&service->identifier, &sender, &identity);
        id_cookie = buffer_text(&identity.set_cookie);
    }
    response_add_cookie(headers, id_cookie);
    identity_remember(&service->identifier, &sender, &identity, is_written, headers);
    if (exchange->request.asks_receipt)
        identity_write_receipt(service->settings, &sender, &identity, &receipt);
    if (!receipt.overflowed)
        response_add_cookie(headers, buffer_text(&receipt));
}

/* Whether the figures lack events of a visitor. A flood, or a body that is no batch, has none. */
static bool is_refused_batch(const struct service *service, const struct exchange *exchange)
{
    const struct kept *kept = exchange->storage;

    switch (answer_form(exchange->answer)->outcome) {
    case OUTCOME_QUOTA_FULL:
    case OUTCOME_CREATION_LIMITED:
    case OUTCOME_LOG_FULL:
    case OUTCOME_UNAVAILABLE:
        return true;
    case OUTCOME_WRITTEN:
        return !exchange->batch.is_repeat &&
               refused_events_lose_events(&service->shared->stats.refused_events, &kept->skipped);
    default:
        return answer_blames_schema(exchange->answer);
    }
}

enum piece ingest_write(struct service *service, struct exchange *exchange, struct buffer *piece)
{
    char cookie_storage[COOKIE_HEADERS_MAX_BYTES];
    struct buffer cookies = BUFFER_OVER(cookie_storage);
    const struct kept *kept = exchange->storage;
    size_t skipped = exchange->answer == ANSWER_WRITTEN ? kept->skipped.count : 0;

    if (skipped > 0 && !exchange->batch.is_repeat)
        refused_events_note_skips(&service->shared->stats.refused_events, &kept->skipped,
                                  service->now_us / 1000);
    if (service->settings->history && is_refused_batch(service, exchange))
        refused_days_add(&service->shared->refused, date_of_time(service->stamp.second), 1);
    health_note_answer(service, exchange);
    stats_add_answer(service->stats, exchange->answer, clock_now_us() - exchange->started_us);
    if (gets_cookies(service, exchange))
        add_cookies(service, exchange, &cookies);
    reply_write(piece, exchange, buffer_text(&cookies), skipped, service->settings);
    return PIECE_LAST;
}
