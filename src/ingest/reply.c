#include "ingest/reply.h"

#include "base/clock.h"
#include "fastcgi/response.h"
#include "health/health.h"
#include "session/cookie.h"

enum { NO_CONTENT = 204 };

static void add_retry_after(struct buffer *response, int64_t wait_ms)
{
    buffer_add(response, TEXT("Retry-After: "));
    buffer_add_number(response, (uint64_t)(wait_ms + 999) / 1000);
    buffer_add(response, TEXT("\r\n"));
}

static void add_cors(struct buffer *response, const struct exchange *exchange, struct text origins)
{
    struct text origin = request_find_origin(&exchange->request, origins);

    if (origins.length > 0)
        response_add_header(response, TEXT("Vary"), TEXT("Origin"));
    if (origin.length == 0)
        return;
    response_add_header(response, TEXT("Access-Control-Allow-Origin"), origin);
    response_add_header(response, TEXT("Access-Control-Allow-Credentials"), TEXT("true"));
    if (exchange->answer == ANSWER_PREFLIGHT)
        buffer_add(response, TEXT("Access-Control-Allow-Methods: POST, OPTIONS\r\n"
                                  "Access-Control-Allow-Headers: Content-Type\r\n"
                                  "Access-Control-Max-Age: 600\r\n"));
    else
        buffer_add(response,
                   TEXT("Access-Control-Expose-Headers: Usage-Outcome, Retry-After, Usage-Cookie, "
                        "Usage-Skipped, Usage-Repeat\r\n"));
}

/* `cookies` are whole headers, and `skipped` is how many of the events were left out. */
static void write_response(struct buffer *response, const struct exchange *exchange,
                           struct text cookies, size_t skipped, const struct settings *settings)
{
    const struct answer_form *form = answer_form(exchange->answer);
    bool quiet = settings->quiet_refusals && form->outcome != OUTCOME_INVALID;
    unsigned status = quiet ? NO_CONTENT : form->status;

    response_start(response, status);
    response_add_header(response, TEXT("Usage-Outcome"),
                        text_from(answer_outcome_name(form->outcome)));
    if (exchange->answer == ANSWER_WRITTEN && exchange->batch.is_repeat)
        response_add_header(response, TEXT("Usage-Repeat"), TEXT("1"));
    if (skipped > 0)
        buffer_printf(response, "Usage-Skipped: %zu\r\n", skipped);
    if (exchange->answer == ANSWER_BAD_METHOD || exchange->answer == ANSWER_PREFLIGHT)
        response_add_header(response, TEXT("Allow"), TEXT("POST, OPTIONS"));
    if (exchange->answer == ANSWER_RATE_LIMITED || exchange->answer == ANSWER_CREATION_LIMITED)
        add_retry_after(response, exchange->admission.decision.wait_ms);
    if (exchange->batch.is_identified && exchange->answer != ANSWER_DISABLED)
        response_add_header(response, TEXT("Usage-Cookie"),
                            exchange->batch.identity.is_new ? TEXT("new") : TEXT("kept"));
    buffer_add(response, cookies);
    add_cors(response, exchange, text_from(settings->allowed_origins));
    if (status == NO_CONTENT)
        buffer_add(response, TEXT("\r\n"));
    else
        response_add_error(response, form->message);
}

/*
 * Whether the answer sets cookies. A refused batch gets them only for a new ID. The ID that it came
 * with may have been erased meanwhile, and setting that again would replace the browser's fresh
 * one.
 */
static bool gets_cookies(const struct exchange *exchange)
{
    if (!exchange->batch.is_hosted || !exchange->batch.is_identified)
        return false;
    return exchange->answer == ANSWER_WRITTEN || exchange->answer == ANSWER_HELLO ||
           (exchange->batch.identity.is_new && exchange->answer != ANSWER_DISABLED);
}

/* The days in the cookies are updated only if the batch was written. */
static void add_cookies(const struct service *service, const struct exchange *exchange,
                        struct buffer *headers)
{
    char id_storage[COOKIE_MAX_BYTES];
    char receipt_storage[COOKIE_MAX_BYTES / 2];
    struct buffer receipt = BUFFER_OVER(receipt_storage);
    struct credentials sender = {.https = exchange->request.https, .now = service->stamp.second};
    struct identity identity = exchange->batch.identity;
    struct text id_cookie = exchange->batch.set_cookie;
    bool is_written = exchange->answer == ANSWER_WRITTEN;

    if (exchange->batch.replaces_erased_id || (is_written && exchange->batch.days_moved)) {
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

/*
 * Whether it counts in the figure `refused_batches`, which warns that visitors' events are missing.
 * A batch over its log's rate, or a body that is not a batch, is not taken to be a visitor's.
 */
static bool is_refused_batch(const struct service *service, const struct exchange *exchange)
{
    switch (answer_form(exchange->answer)->outcome) {
    case OUTCOME_QUOTA_FULL:
    case OUTCOME_CREATION_LIMITED:
    case OUTCOME_LOG_FULL:
    case OUTCOME_UNAVAILABLE:
        return true;
    case OUTCOME_WRITTEN:
        return !exchange->batch.is_repeat &&
               refused_events_lose_events(&service->shared->stats.refused_events,
                                          &exchange->batch.skipped);
    default:
        return answer_blames_schema(exchange->answer);
    }
}

enum piece ingest_reply_write(struct service *service, struct exchange *exchange,
                              struct buffer *piece)
{
    char cookie_storage[COOKIE_HEADERS_MAX_BYTES];
    struct buffer cookies = BUFFER_OVER(cookie_storage);
    size_t skipped = exchange->answer == ANSWER_WRITTEN ? exchange->batch.skipped.count : 0;

    if (skipped > 0 && !exchange->batch.is_repeat)
        refused_events_note_skips(&service->shared->stats.refused_events, &exchange->batch.skipped,
                                  service->now_us / 1000);
    if (service->settings->history && is_refused_batch(service, exchange))
        refused_days_add(&service->shared->refused, date_of_time(service->stamp.second), 1);
    health_note_answer(service, exchange);
    stats_add_answer(service->stats, exchange->answer, clock_now_us() - exchange->started_us);
    if (gets_cookies(exchange))
        add_cookies(service, exchange, &cookies);
    write_response(piece, exchange, buffer_text(&cookies), skipped, service->settings);
    return PIECE_LAST;
}
