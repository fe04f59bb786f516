#include "ingest/reply.h"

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

void reply_write(struct buffer *response, const struct exchange *exchange, struct text cookies,
                 size_t skipped, const struct settings *settings)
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
