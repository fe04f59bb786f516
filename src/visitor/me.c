#include "visitor/me.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include "fastcgi/response.h"
#include "service/volume.h"
#include "session/cookie.h"
#include "store/erase.h"
#include "visitor/reply.h"

enum {
    /*
     * In each worker. Other requests wait, so that these routes leave threads and CPU to batches.
     */
    MAX_JOBS = 2,
    /* A download keeps a descriptor for as long as its reader takes, so their number is limited. */
    MAX_DOWNLOADS = 256,
    DOWNLOADS_ONE_IN = 6,
    DESCRIPTORS_TO_READ = 2,  /* the root and the log */
    DESCRIPTORS_TO_ERASE = 5, /* also the log again, the creation lock and the tombstones */
    /* How long the page waits for the log of a visitor who has an ID but no line yet. */
    FIRST_BATCH_MS = 300,
};

/* The exchange's storage while a job runs. */
struct task {
    struct identity identity;
    struct overview overview;
    bool has_overview;
};

static struct credentials credentials_of(const struct service *service,
                                         const struct exchange *exchange)
{
    return request_credentials(&exchange->request, &service->identifier, service->stamp.second);
}

/* False if the cookies name no log. The Set-Cookie that a batch would have got is thrown away. */
static bool find_visitor(struct service *service, const struct exchange *exchange,
                         struct identity *identity)
{
    char unsent[COOKIE_MAX_BYTES];
    struct credentials credentials = credentials_of(service, exchange);

    *identity = (struct identity){.set_cookie = BUFFER_OVER(unsent)};
    if (!identity_find(&service->identifier, &credentials, identity))
        identity->is_new = true;
    identity->set_cookie = (struct buffer){0};
    return !identity->is_new;
}

static enum step start_task(struct service *service, struct exchange *exchange,
                            const struct identity *identity, void (*work)(void *),
                            size_t descriptors)
{
    if (service->visitor_jobs == MAX_JOBS ||
        !descriptors_take(&service->descriptors, &exchange->descriptors, descriptors))
        return STEP_QUEUED;
    int error =
        service->root_error ? service->root_error : service_open_job_root(service, exchange);
    struct task *task = error ? NULL : calloc(1, sizeof *task);
    if (!task)
        return visitor_reply_with_failure(exchange, VISITOR_TRY_AGAIN);
    task->identity = *identity;
    exchange->storage = task;
    log_init(&exchange->log, &exchange->job_root, log_place_of(&identity->id));
    service->visitor_jobs++;
    jobs_start(&service->jobs, &exchange->job, work, exchange);
    return STEP_JOB;
}

/* The caller frees it. */
static struct task *end_task(struct service *service, struct exchange *exchange)
{
    struct task *task = exchange->storage;

    exchange->storage = NULL;
    service->visitor_jobs--;
    if (log_is_failure(exchange->job_error))
        volume_note_failure(service, &exchange->log, exchange->job_error);
    return task;
}

static void free_task(struct task *task)
{
    overview_free(&task->overview);
    free(task);
}

/* Whether the job has either found the log or made sure that there is none. */
static bool is_conclusive(const struct exchange *exchange)
{
    return !exchange->job_error || exchange->job_error == LOG_MISSING;
}

/* This and the next two run in a thread. */
static void open_log(void *subject)
{
    struct exchange *exchange = subject;

    exchange->job_error = log_open(&exchange->log, LOG_READ);
    if (!exchange->job_error)
        log_settle(&exchange->log);
    root_close(&exchange->job_root);
}

static void read_log(void *subject)
{
    struct exchange *exchange = subject;
    struct task *task = exchange->storage;
    struct log *log = &exchange->log;

    open_log(exchange);
    if (!exchange->job_error)
        exchange->job_error = overview_read(&task->overview, log->fd, log->status.st_size);
    log_close(log);
}

/*
 * The log is opened before it is erased, so that its entries can be counted afterwards, when no
 * batch can add to them.
 */
static void erase(void *subject)
{
    struct exchange *exchange = subject;
    struct task *task = exchange->storage;
    struct log *log = &exchange->log;
    bool is_open = log_open(log, LOG_READ) == 0;

    exchange->job_error = erase_log(&exchange->job_root, &task->identity.id, ERASE_FOR_VISITOR);
    task->has_overview = is_open && !exchange->job_error && fstat(log->fd, &log->status) == 0 &&
                         overview_read(&task->overview, log->fd, log->status.st_size) == 0;
    log_close(log);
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
                           const struct task *task)
{
    struct credentials credentials = credentials_of(service, exchange);
    struct visitor_page page = {
        .settings = service->settings,
        .schema = &service->schema,
        .overview = &task->overview,
        .now = credentials.now,
        .treatment = treatment_of(service, &exchange->request),
        .has_stopped = credentials.has_stopped,
        .has_days = visitor_days_known(&task->identity.days),
        .just_erased = credentials.just_erased,
    };

    return visitor_reply_with_page(exchange, page);
}

/* A newcomer's first batch leaves the browser together with the request for this page. */
static bool may_soon_have_log(const struct service *service, const struct exchange *exchange,
                              const struct identity *identity)
{
    struct log_place place = log_place_of(&identity->id);
    struct stat status;

    if (service->root_error || service->now_us - exchange->started_us >= FIRST_BATCH_MS * 1000)
        return false;
    int error = log_look(service->root.fd, log_place_path(&place, ROOT_LOG_NAME).text, &status);
    return error ? error == ENOENT : status.st_size == 0;
}

enum step me_read_log(struct service *service, struct exchange *exchange)
{
    struct identity identity;

    if (!find_visitor(service, exchange, &identity))
        return send_page(service, exchange, &(struct task){.identity = identity});
    if (may_soon_have_log(service, exchange, &identity))
        return STEP_QUEUED;
    return start_task(service, exchange, &identity, read_log, DESCRIPTORS_TO_READ);
}

enum step me_make_page(struct service *service, struct exchange *exchange)
{
    struct task *task = end_task(service, exchange);
    enum step step = is_conclusive(exchange)
                         ? send_page(service, exchange, task)
                         : visitor_reply_with_failure(exchange, VISITOR_TRY_AGAIN);

    free_task(task);
    return step;
}

enum step me_open_log(struct service *service, struct exchange *exchange)
{
    const struct descriptors *descriptors = &service->descriptors;
    struct identity identity;

    if (!find_visitor(service, exchange, &identity))
        return visitor_reply_with_failure(exchange, VISITOR_NO_LOG);
    if (descriptors->taken >= MIN(descriptors->room / DOWNLOADS_ONE_IN, MAX_DOWNLOADS))
        return STEP_QUEUED;
    return start_task(service, exchange, &identity, open_log, DESCRIPTORS_TO_READ);
}

/* The file is open, so a later compaction, erasure or reclaim does not affect the download. */
static enum step send_log(struct service *service, struct exchange *exchange)
{
    descriptors_give_back(&service->descriptors, &exchange->descriptors);
    if (!descriptors_take(&service->descriptors, &exchange->descriptors, 1))
        return visitor_reply_with_failure(exchange, VISITOR_TRY_AGAIN);
    return visitor_reply_with_log(exchange);
}

enum step me_begin_download(struct service *service, struct exchange *exchange)
{
    free_task(end_task(service, exchange));
    if (!exchange->job_error)
        return send_log(service, exchange);
    return visitor_reply_with_failure(
        exchange, exchange->job_error == LOG_MISSING ? VISITOR_NO_LOG : VISITOR_TRY_AGAIN);
}

/*
 * Removes USAGE_REMEMBER's cookie. While that setting is on, it does so even if the request has no
 * such cookie, because the answer to a batch may be about to set one.
 */
static void forget_days(struct cookie_writer writer, const struct credentials *credentials)
{
    if (credentials->days_cookie.length > 0 || writer.settings->remember_seconds > 0)
        set_cookie_removed(writer, COOKIE_DAYS);
}

/*
 * Sets the cookies that follow an erasure, and redirects to the page. `erased` tells the page what
 * has gone: the number of entries, "all" if that is not known, or nothing if there was no log. It
 * becomes "0" if only the cookie's days have gone. In every case, the browser client is told to
 * discard the events that it has not yet sent.
 */
static enum step confirm_erasure(const struct service *service, struct exchange *exchange,
                                 struct identity identity, struct text erased)
{
    char id_storage[COOKIE_MAX_BYTES];
    char header_storage[COOKIE_HEADERS_MAX_BYTES];
    struct buffer headers = BUFFER_OVER(header_storage);
    struct credentials credentials = credentials_of(service, exchange);
    struct cookie_writer writer = {&headers, service->settings, credentials.https};

    if (erased.length == 0 && visitor_days_known(&identity.days))
        erased = TEXT("0");
    if (!identity.is_new) {
        identity.set_cookie = BUFFER_OVER(id_storage);
        identity_start_afresh(&identity);
        identity_renew(&service->identifier, &credentials, &identity);
        response_add_cookie(&headers, buffer_text(&identity.set_cookie));
        set_cookie(writer, COOKIE_ERASED, TEXT("1"));
    }
    if (erased.length > 0)
        set_cookie(writer, COOKIE_JUST_ERASED, erased);
    forget_days(writer, &credentials);
    set_cookie(writer, COOKIE_DISCARD, TEXT("1"));
    return visitor_reply_with_redirect(exchange, buffer_text(&headers));
}

enum step me_erase(struct service *service, struct exchange *exchange)
{
    struct identity identity;

    if (request_is_from_other_origin(&exchange->request))
        return visitor_reply_with_failure(exchange, VISITOR_OTHER_ORIGIN);
    if (!find_visitor(service, exchange, &identity))
        return confirm_erasure(service, exchange, identity, TEXT(""));
    return start_task(service, exchange, &identity, erase, DESCRIPTORS_TO_ERASE);
}

enum step me_confirm_erasure(struct service *service, struct exchange *exchange)
{
    char storage[sizeof "18446744073709551615"];
    struct buffer erased = BUFFER_OVER(storage);
    struct task *task = end_task(service, exchange);

    if (task->has_overview && task->overview.entries > 0)
        buffer_add_number(&erased, task->overview.entries);
    else if (!exchange->job_error)
        buffer_add(&erased, TEXT("all"));
    enum step step = is_conclusive(exchange)
                         ? confirm_erasure(service, exchange, task->identity, buffer_text(&erased))
                         : visitor_reply_with_failure(exchange, VISITOR_TRY_AGAIN);
    free_task(task);
    return step;
}

/*
 * After the page's form, cookies that a script can read tell the browser client of the choice. The
 * client's own request, which is JSON, gets no such cookies: its answer could arrive after a later
 * choice, and undo it.
 */
static enum step set_recording(const struct service *service, struct exchange *exchange, bool on)
{
    char storage[COOKIE_HEADERS_MAX_BYTES];
    struct buffer headers = BUFFER_OVER(storage);
    struct credentials credentials = credentials_of(service, exchange);
    struct cookie_writer writer = {&headers, service->settings, credentials.https};
    bool tells_client = !request_is_json(&exchange->request);

    if (request_is_from_other_origin(&exchange->request))
        return visitor_reply_with_failure(exchange, VISITOR_OTHER_ORIGIN);
    if (on) {
        set_cookie_removed(writer, COOKIE_STOP);
    } else {
        set_cookie(writer, COOKIE_STOP, TEXT("1"));
        forget_days(writer, &credentials);
    }
    if (tells_client)
        set_cookie(writer, COOKIE_SWITCH, on ? TEXT("on") : TEXT("off"));
    /* What waits at Resume comes from a client that had not heard of the Stop. */
    if (tells_client && (!on || credentials.has_stopped))
        set_cookie(writer, COOKIE_DISCARD, TEXT("1"));
    return visitor_reply_with_redirect(exchange, buffer_text(&headers));
}

enum step me_stop(struct service *service, struct exchange *exchange)
{
    return set_recording(service, exchange, false);
}

enum step me_resume(struct service *service, struct exchange *exchange)
{
    return set_recording(service, exchange, true);
}

enum step me_send_styles(struct service *service, struct exchange *exchange)
{
    (void)service;
    return visitor_reply_with_styles(exchange);
}

enum step me_refuse_method(struct service *service, struct exchange *exchange)
{
    (void)service;
    return visitor_reply_with_failure(exchange, VISITOR_WRONG_METHOD);
}
