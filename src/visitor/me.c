#include "visitor/me.h"

#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "fastcgi/response.h"
#include "service/volume.h"
#include "session/cookie.h"
#include "store/erase.h"
#include "visitor/page.h"

enum {
    /* In one worker. The rest wait their turn, so batches keep their threads and their CPU. */
    MAX_CHORES = 2,
    /* Each keeps a descriptor for as long as its reader likes, so downloads get only a share. */
    MAX_DOWNLOADS = 256,
    DOWNLOADS_ONE_IN = 6,
    DESCRIPTORS_TO_READ = 2,  /* the root and the log */
    DESCRIPTORS_TO_ERASE = 4, /* also the creation lock and the tombstones */
};

/* The page's buttons need an Origin on their forms, which a policy of no-referrer would hide. */
#define GUARDING_HEADERS                                                                           \
    "Content-Security-Policy: default-src 'none'; style-src 'unsafe-inline'; img-src data:; "      \
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'\r\n"                              \
    "X-Frame-Options: DENY\r\n"                                                                    \
    "X-Content-Type-Options: nosniff\r\n"                                                          \
    "Cross-Origin-Resource-Policy: same-origin\r\n"                                                \
    "Referrer-Policy: same-origin\r\n"

/* The exchange's storage while a chore runs. */
struct errand {
    struct identity identity;
    enum log_result result;
    struct overview overview;
};

/* The exchange's storage from then on. For a download, the log's bytes follow the text. */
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
    char *html;
    size_t html_length;
    off_t log_bytes;
};

static void start_draft(struct draft *draft, unsigned status)
{
    draft->head = BUFFER_OVER(draft->headers);
    draft->html = NULL;
    draft->html_length = 0;
    draft->log_bytes = 0;
    response_start(&draft->head, status);
    buffer_add(&draft->head, TEXT(GUARDING_HEADERS));
}

/* Without memory the exchange is left with no reply, which me_write takes for a failure. */
static enum step send_draft(struct exchange *exchange, struct draft *draft)
{
    bool has_body = !text_equals(exchange->request.method, TEXT("HEAD"));
    size_t html_length = has_body ? draft->html_length : 0;

    buffer_printf(&draft->head, "Content-Length: %ju\r\n\r\n",
                  (uintmax_t)draft->html_length + (uintmax_t)draft->log_bytes);
    struct reply *reply = malloc(sizeof *reply + draft->head.length + html_length);
    if (reply) {
        *reply = (struct reply){.length = draft->head.length + html_length,
                                .log_bytes = has_body ? draft->log_bytes : 0};
        struct buffer text = {.data = reply->text, .capacity = reply->length};
        buffer_add(&text, buffer_text(&draft->head));
        buffer_add(&text, (struct text){draft->html, html_length});
    }
    free(draft->html);
    exchange->storage = reply;
    return STEP_ANSWER;
}

static FILE *start_html(struct draft *draft, unsigned status)
{
    start_draft(draft, status);
    buffer_add(&draft->head, TEXT("Content-Type: text/html; charset=utf-8\r\n"));
    return open_memstream(&draft->html, &draft->html_length);
}

static enum step send_html(struct exchange *exchange, struct draft *draft, FILE *out)
{
    bool failed = !out || ferror(out);

    if (out && fclose(out) == 0 && !failed)
        return send_draft(exchange, draft);
    free(draft->html);
    start_draft(draft, 503);
    return send_draft(exchange, draft);
}

static enum step send_notice(const struct service *service, struct exchange *exchange,
                             enum visitor_notice notice)
{
    static const unsigned statuses[] = {
        [VISITOR_NO_LOG] = 404, [VISITOR_OTHER_ORIGIN] = 403, [VISITOR_TRY_AGAIN] = 503};
    char path[SETTINGS_PATH_BYTES + sizeof ME_PATH];
    struct draft draft;
    FILE *out = start_html(&draft, statuses[notice]);

    snprintf(path, sizeof path, "%s" ME_PATH, service->settings->base_path);
    if (out)
        visitor_page_write_notice(out, notice, path);
    return send_html(exchange, &draft, out);
}

static enum step send_back_to_page(const struct service *service, struct exchange *exchange,
                                   struct response_cookies cookies)
{
    struct draft draft;

    start_draft(&draft, 303);
    buffer_printf(&draft.head, "Location: %s" ME_PATH "\r\n", service->settings->base_path);
    response_add_cookies(&draft.head, cookies);
    return send_draft(exchange, &draft);
}

static struct credentials credentials_of(const struct service *service,
                                         const struct exchange *exchange)
{
    return request_credentials(&exchange->request, &service->identifier, service->stamp.second);
}

/* False if the cookies name no log. Whatever cookie a batch would have been given is dropped. */
static bool find_visitor(struct service *service, const struct exchange *exchange,
                         struct identity *identity)
{
    char unsent[COOKIE_MAX_BYTES];
    struct credentials credentials = credentials_of(service, exchange);

    *identity = (struct identity){.set_cookie = BUFFER_OVER(unsent)};
    bool found = identity_find(&service->identifier, &credentials, identity);
    identity->set_cookie = (struct buffer){0};
    return found && !identity->is_new;
}

static enum step start_errand(struct service *service, struct exchange *exchange,
                              const struct identity *identity, void (*work)(void *),
                              size_t descriptors)
{
    if (service->visitor_chores == MAX_CHORES ||
        !descriptors_take(&service->descriptors, &exchange->descriptors, descriptors))
        return STEP_QUEUED;
    int error = service->root_error ? service->root_error : service_lend_root(service, exchange);
    struct errand *errand = error ? NULL : calloc(1, sizeof *errand);
    if (!errand)
        return send_notice(service, exchange, VISITOR_TRY_AGAIN);
    errand->identity = *identity;
    exchange->storage = errand;
    log_init(&exchange->log, &exchange->chore_root, log_place_of(&identity->id));
    service->visitor_chores++;
    chores_start(&service->chores, &exchange->chore, work, exchange);
    return STEP_CHORE;
}

/* The caller frees it. */
static struct errand *end_errand(struct service *service, struct exchange *exchange)
{
    struct errand *errand = exchange->storage;

    exchange->storage = NULL;
    service->visitor_chores--;
    if (errand->result == LOG_FAILED)
        volume_note_failure(service, &exchange->log, exchange->log.error);
    return errand;
}

/* Whether the log was there, or else was surely not. */
static bool is_settled(const struct errand *errand)
{
    return errand->result == LOG_OK || errand->result == LOG_MISSING;
}

/* This and the next two run in a thread. */
static void open_log(void *subject)
{
    struct exchange *exchange = subject;
    struct errand *errand = exchange->storage;

    errand->result = log_open(&exchange->log, LOG_READ);
    if (errand->result == LOG_OK)
        log_settle(&exchange->log);
    root_close(&exchange->chore_root);
}

static void read_log(void *subject)
{
    struct exchange *exchange = subject;
    struct errand *errand = exchange->storage;
    struct log *log = &exchange->log;

    open_log(exchange);
    if (errand->result == LOG_OK) {
        log->error = overview_read(&errand->overview, log->fd, log->status.st_size);
        errand->result = log->error ? LOG_FAILED : LOG_OK;
    }
    log_close(log);
}

static void erase(void *subject)
{
    struct exchange *exchange = subject;
    struct errand *errand = exchange->storage;

    errand->result = erase_log(&exchange->chore_root, &errand->identity.id, ERASE_FOR_VISITOR,
                               &exchange->log.error);
}

static enum visitor_treatment treatment_of(const struct service *service,
                                           const struct request *request)
{
    if (service->disabled)
        return VISITOR_SITE_DISABLED;
    if (request->asks_privacy && service->settings->honor_gpc)
        return VISITOR_ASKS_PRIVACY;
    return request->is_bot && service->settings->ignore_bots ? VISITOR_IS_BOT : VISITOR_RECORDED;
}

static enum step send_page(const struct service *service, struct exchange *exchange,
                           const struct overview *overview, bool has_log)
{
    struct visitor_page page = {
        .schema = &service->schema,
        .overview = overview,
        .treatment = treatment_of(service, &exchange->request),
        .has_stopped = credentials_of(service, exchange).has_stopped,
        .has_log = has_log,
        .cookie_has_days = identity_keeps_days(service->settings),
    };
    struct draft draft;
    FILE *out = start_html(&draft, 200);

    if (out)
        visitor_page_write(out, &page);
    return send_html(exchange, &draft, out);
}

enum step me_read_log(struct service *service, struct exchange *exchange)
{
    struct identity identity;

    if (!find_visitor(service, exchange, &identity))
        return send_page(service, exchange, &(struct overview){0}, false);
    return start_errand(service, exchange, &identity, read_log, DESCRIPTORS_TO_READ);
}

enum step me_make_page(struct service *service, struct exchange *exchange)
{
    struct errand *errand = end_errand(service, exchange);
    enum step step = is_settled(errand)
                         ? send_page(service, exchange, &errand->overview, errand->result == LOG_OK)
                         : send_notice(service, exchange, VISITOR_TRY_AGAIN);

    overview_free(&errand->overview);
    free(errand);
    return step;
}

enum step me_open_log(struct service *service, struct exchange *exchange)
{
    const struct descriptors *descriptors = &service->descriptors;
    struct identity identity;

    if (!find_visitor(service, exchange, &identity))
        return send_notice(service, exchange, VISITOR_NO_LOG);
    if (descriptors->taken >= MIN(descriptors->room / DOWNLOADS_ONE_IN, MAX_DOWNLOADS))
        return STEP_QUEUED;
    return start_errand(service, exchange, &identity, open_log, DESCRIPTORS_TO_READ);
}

/* The file is open, so what compacts, erases or reclaims it from now on changes nothing here. */
static enum step send_log(struct service *service, struct exchange *exchange)
{
    struct draft draft;

    descriptors_give_back(&service->descriptors, &exchange->descriptors);
    if (!descriptors_take(&service->descriptors, &exchange->descriptors, 1))
        return send_notice(service, exchange, VISITOR_TRY_AGAIN);
    start_draft(&draft, 200);
    buffer_add(&draft.head, TEXT("Content-Type: text/plain; charset=utf-8\r\n"
                                 "Content-Disposition: attachment; filename=\"events.log\"\r\n"));
    draft.log_bytes = exchange->log.status.st_size;
    return send_draft(exchange, &draft);
}

enum step me_begin_download(struct service *service, struct exchange *exchange)
{
    struct errand *errand = end_errand(service, exchange);
    enum log_result result = errand->result;

    free(errand);
    if (result == LOG_OK)
        return send_log(service, exchange);
    return send_notice(service, exchange,
                       result == LOG_MISSING ? VISITOR_NO_LOG : VISITOR_TRY_AGAIN);
}

enum step me_erase(struct service *service, struct exchange *exchange)
{
    struct identity identity;

    if (request_is_from_other_origin(&exchange->request))
        return send_notice(service, exchange, VISITOR_OTHER_ORIGIN);
    if (!find_visitor(service, exchange, &identity))
        return send_back_to_page(service, exchange, (struct response_cookies){0});
    return start_errand(service, exchange, &identity, erase, DESCRIPTORS_TO_ERASE);
}

enum step me_confirm_erasure(struct service *service, struct exchange *exchange)
{
    char cookie[COOKIE_MAX_BYTES];
    char marker_storage[COOKIE_MAX_BYTES];
    struct buffer marker = BUFFER_OVER(marker_storage);
    struct credentials credentials = credentials_of(service, exchange);
    struct errand *errand = end_errand(service, exchange);
    struct identity identity = errand->identity;
    bool is_erased = is_settled(errand);

    free(errand);
    if (!is_erased)
        return send_notice(service, exchange, VISITOR_TRY_AGAIN);
    identity.set_cookie = BUFFER_OVER(cookie);
    identity_start_afresh(&identity);
    identity_renew(&service->identifier, &credentials, &identity);
    identity_write_erased(service->settings, credentials.https, &marker);
    struct response_cookies cookies = {buffer_text(&identity.set_cookie), buffer_text(&marker)};
    return send_back_to_page(service, exchange, cookies);
}

static enum step set_stop(const struct service *service, struct exchange *exchange, bool stops)
{
    char storage[COOKIE_MAX_BYTES];
    struct buffer cookie = BUFFER_OVER(storage);

    if (request_is_from_other_origin(&exchange->request))
        return send_notice(service, exchange, VISITOR_OTHER_ORIGIN);
    identity_write_stop(service->settings, exchange->request.https, stops, &cookie);
    return send_back_to_page(service, exchange,
                             (struct response_cookies){.marker = buffer_text(&cookie)});
}

enum step me_stop(struct service *service, struct exchange *exchange)
{
    return set_stop(service, exchange, true);
}

enum step me_resume(struct service *service, struct exchange *exchange)
{
    return set_stop(service, exchange, false);
}

enum piece me_write(struct service *service, struct exchange *exchange, struct buffer *piece)
{
    if (exchange->answer != ANSWER_NONE && !exchange->storage) /* its turn never came */
        send_notice(service, exchange, VISITOR_TRY_AGAIN);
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
