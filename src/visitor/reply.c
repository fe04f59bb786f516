#include "visitor/reply.h"

#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "fastcgi/response.h"

/* The page's buttons need an Origin on their forms, which a policy of no-referrer would hide. */
#define GUARDING_HEADERS                                                                           \
    "Content-Security-Policy: default-src 'none'; style-src 'self' 'unsafe-inline'; "              \
    "img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'\r\n"               \
    "X-Frame-Options: DENY\r\n"                                                                    \
    "X-Content-Type-Options: nosniff\r\n"                                                          \
    "Cross-Origin-Resource-Policy: same-origin\r\n"                                                \
    "Referrer-Policy: same-origin\r\n"

#define HTML_TYPE "text/html; charset=utf-8"

/* For a download, the log's bytes follow the text. */
struct reply {
    size_t length;
    off_t log_bytes;
    uint64_t sent;
    char text[];
};

/* A reply that is being put together. */
struct draft {
    char headers[FASTCGI_MAX_PIECE_BYTES / 2];
    struct buffer head;
    char *body;
    size_t body_length;
    off_t log_bytes;
};

static void start_draft(struct draft *draft, unsigned status)
{
    draft->head = BUFFER_OVER(draft->headers);
    draft->body = NULL;
    draft->body_length = 0;
    draft->log_bytes = 0;
    response_start(&draft->head, status);
    buffer_add(&draft->head, TEXT(GUARDING_HEADERS));
}

/* Without memory the exchange is left with no reply, and the connection is cut. */
static enum step finish_draft(struct exchange *exchange, struct draft *draft)
{
    bool has_body = !text_equals(exchange->request.method, TEXT("HEAD"));
    size_t body_length = has_body ? draft->body_length : 0;

    buffer_printf(&draft->head, "Content-Length: %ju\r\n\r\n",
                  (uintmax_t)draft->body_length + (uintmax_t)draft->log_bytes);
    struct reply *reply = malloc(sizeof *reply + draft->head.length + body_length);
    if (reply) {
        *reply = (struct reply){.length = draft->head.length + body_length,
                                .log_bytes = has_body ? draft->log_bytes : 0};
        struct buffer text = {.data = reply->text, .capacity = reply->length};
        buffer_add(&text, buffer_text(&draft->head));
        buffer_add(&text, (struct text){draft->body, body_length});
    }
    free(draft->body);
    exchange->storage = reply;
    return STEP_ANSWER;
}

static FILE *start_body(struct draft *draft, unsigned status, struct text type)
{
    start_draft(draft, status);
    response_add_header(&draft->head, TEXT("Content-Type"), type);
    return open_memstream(&draft->body, &draft->body_length);
}

static enum step finish_body(struct exchange *exchange, struct draft *draft, FILE *out)
{
    bool failed = !out || ferror(out);

    if (out && fclose(out) == 0 && !failed)
        return finish_draft(exchange, draft);
    free(draft->body);
    return STEP_ANSWER;
}

static bool is_below_me(const struct request *request)
{
    return !text_ends_with_any_case(request->path, TEXT("/me"));
}

static enum visitor_action action_of(const struct request *request)
{
    static const char *const endings[] = {[VISITOR_DOWNLOAD] = "/events.log",
                                          [VISITOR_ERASE] = "/erase",
                                          [VISITOR_STOP] = "/stop",
                                          [VISITOR_RESUME] = "/resume"};

    for (enum visitor_action action = VISITOR_DOWNLOAD; action < COUNT_OF(endings); action++)
        if (text_ends_with_any_case(request->path, text_from(endings[action])))
            return action;
    return VISITOR_SEE;
}

enum step visitor_reply_with_page(struct exchange *exchange, struct visitor_page page)
{
    struct draft draft;
    FILE *out = start_body(&draft, 200, TEXT(HTML_TYPE));

    page.is_below_me = is_below_me(&exchange->request);
    if (out)
        visitor_page_write(out, &page);
    return finish_body(exchange, &draft, out);
}

enum step visitor_reply_with_failure(struct exchange *exchange, enum visitor_failure failure)
{
    static const unsigned statuses[] = {[VISITOR_NO_LOG] = 404,
                                        [VISITOR_OTHER_ORIGIN] = 403,
                                        [VISITOR_WRONG_METHOD] = 405,
                                        [VISITOR_TRY_AGAIN] = 503};
    enum visitor_action action = action_of(&exchange->request);
    struct draft draft;
    FILE *out = start_body(&draft, statuses[failure], TEXT(HTML_TYPE));

    if (failure == VISITOR_WRONG_METHOD)
        response_add_header(&draft.head, TEXT("Allow"),
                            action <= VISITOR_DOWNLOAD ? TEXT("GET, HEAD") : TEXT("POST"));
    if (out)
        visitor_page_write_failure(out, action, failure, is_below_me(&exchange->request));
    return finish_body(exchange, &draft, out);
}

enum step visitor_reply_with_styles(struct exchange *exchange)
{
    struct draft draft;
    FILE *out = start_body(&draft, 200, TEXT("text/css; charset=utf-8"));

    if (out)
        visitor_page_write_styles(out);
    return finish_body(exchange, &draft, out);
}

enum step visitor_reply_with_log(struct exchange *exchange)
{
    struct draft draft;

    start_draft(&draft, 200);
    buffer_add(&draft.head, TEXT("Content-Type: text/plain; charset=utf-8\r\n"
                                 "Content-Disposition: attachment; filename=\"events.log\"\r\n"));
    draft.log_bytes = exchange->log.status.st_size;
    return finish_draft(exchange, &draft);
}

enum step visitor_reply_with_redirect(struct exchange *exchange, struct text cookies)
{
    struct draft draft;

    start_draft(&draft, 303);
    response_add_header(&draft.head, TEXT("Location"), TEXT("../me"));
    buffer_add(&draft.head, cookies);
    return finish_draft(exchange, &draft);
}

enum piece visitor_reply_write(struct service *service, struct exchange *exchange,
                               struct buffer *piece)
{
    (void)service;
    if (exchange->answer != ANSWER_NONE && !exchange->storage) /* it waited too long to be served */
        visitor_reply_with_failure(exchange, VISITOR_TRY_AGAIN);
    struct reply *reply = exchange->storage;
    if (!reply)
        return PIECE_FAILED;

    uint64_t end = reply->length + (uint64_t)reply->log_bytes;
    if (reply->sent < reply->length) {
        size_t length = MIN(reply->length - reply->sent, piece->capacity);
        buffer_add(piece, (struct text){reply->text + reply->sent, length});
    } else {
        /* The kernel reads ahead of this, so it seldom waits for the disk. */
        ssize_t length =
            pread(exchange->log.fd, piece->data, MIN(end - reply->sent, piece->capacity),
                  (off_t)(reply->sent - reply->length));
        if (length <= 0)
            return PIECE_FAILED;
        piece->length = (size_t)length;
    }
    reply->sent += piece->length;
    return reply->sent == end ? PIECE_LAST : PIECE_MORE;
}
