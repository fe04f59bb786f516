#include "server/response.h"

enum { NO_CONTENT = 204 };

static const char *status_line(unsigned status)
{
    static const struct {
        unsigned status;
        const char *line;
    } lines[] = {
        {204, "204 No Content"},
        {200, "200 OK"},
        {303, "303 See Other"},
        {400, "400 Bad Request"},
        {403, "403 Forbidden"},
        {404, "404 Not Found"},
        {405, "405 Method Not Allowed"},
        {413, "413 Content Too Large"},
        {422, "422 Unprocessable Content"},
        {429, "429 Too Many Requests"},
        {507, "507 Insufficient Storage"},
    };

    for (size_t i = 0; i < COUNT_OF(lines); i++)
        if (lines[i].status == status)
            return lines[i].line;
    return "503 Service Unavailable";
}

static void add_header(struct buffer *response, struct text name, struct text value)
{
    buffer_add(response, name);
    buffer_add(response, TEXT(": "));
    buffer_add(response, value);
    buffer_add(response, TEXT("\r\n"));
}

void response_start(struct buffer *response, unsigned status)
{
    add_header(response, TEXT("Status"), text_from(status_line(status)));
    add_header(response, TEXT("Cache-Control"), TEXT("no-store"));
}

void response_add_cookies(struct buffer *response, struct response_cookies cookies)
{
    if (cookies.id.length > 0)
        add_header(response, TEXT("Set-Cookie"), cookies.id);
    if (cookies.marker.length > 0)
        add_header(response, TEXT("Set-Cookie"), cookies.marker);
}

void response_add_error(struct buffer *response, const char *message)
{
    buffer_add(response, TEXT("Content-Type: application/json\r\nContent-Length: "));
    buffer_add_number(response, sizeof "{\"error\":\"\"}" - 1 + strlen(message));
    buffer_add(response, TEXT("\r\n\r\n{\"error\":\""));
    buffer_add(response, text_from(message));
    buffer_add(response, TEXT("\"}"));
}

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
        add_header(response, TEXT("Vary"), TEXT("Origin"));
    if (origin.length == 0)
        return;
    add_header(response, TEXT("Access-Control-Allow-Origin"), origin);
    add_header(response, TEXT("Access-Control-Allow-Credentials"), TEXT("true"));
    if (exchange->answer == ANSWER_PREFLIGHT)
        buffer_add(response, TEXT("Access-Control-Allow-Methods: POST, OPTIONS\r\n"
                                  "Access-Control-Allow-Headers: Content-Type\r\n"
                                  "Access-Control-Max-Age: 600\r\n"));
    else
        buffer_add(response,
                   TEXT("Access-Control-Expose-Headers: Usage-Outcome, Retry-After, Usage-Cookie, "
                        "Usage-Skipped\r\n"));
}

void response_write(struct buffer *response, const struct exchange *exchange,
                    struct response_cookies cookies, size_t skipped,
                    const struct settings *settings)
{
    const struct answer_form *form = answer_form(exchange->answer);
    bool quiet = settings->quiet_refusals && form->outcome != OUTCOME_INVALID;
    unsigned status = quiet ? NO_CONTENT : form->status;

    response_start(response, status);
    add_header(response, TEXT("Usage-Outcome"), text_from(answer_outcome_name(form->outcome)));
    if (skipped > 0)
        buffer_printf(response, "Usage-Skipped: %zu\r\n", skipped);
    if (exchange->answer == ANSWER_BAD_METHOD || exchange->answer == ANSWER_PREFLIGHT)
        add_header(response, TEXT("Allow"), TEXT("POST, OPTIONS"));
    if (exchange->answer == ANSWER_RATE_LIMITED || exchange->answer == ANSWER_CREATION_LIMITED)
        add_retry_after(response, exchange->admission.decision.wait_ms);
    if (exchange->batch.is_identified && exchange->answer != ANSWER_DISABLED)
        add_header(response, TEXT("Usage-Cookie"),
                   exchange->batch.identity.is_new ? TEXT("new") : TEXT("kept"));
    response_add_cookies(response, cookies);
    add_cors(response, exchange, text_from(settings->allowed_origins));
    if (status == NO_CONTENT)
        buffer_add(response, TEXT("\r\n"));
    else
        response_add_error(response, form->message);
}
