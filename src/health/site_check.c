#include "health/site_check.h"

#include <errno.h>

#include "fastcgi/response.h"
#include "health/health.h"
#include "health/log_count.h"
#include "service/volume.h"
#include "session/cookie.h"

/* The limit for each address is not tested, since the operator's address is not a visitor's. */
static enum step ask_redis(struct service *service, struct exchange *exchange)
{
    limits_ask(&service->limits, &exchange->admission, ADMIT_CHECK_RATE, service->now_us / 1000);
    return STEP_ASKED;
}

static bool estimate_logs(const struct service *service, uint64_t *logs)
{
    return service_estimate_logs(service, creation_lock_settled_serial(&service->root), logs);
}

static enum step begin_batch_check(struct service *service, struct exchange *exchange)
{
    exchange->admission = (struct admission){0};
    if (service->disabled || !config_uses_redis(service->config) || volume_error(service))
        return STEP_ANSWER;
    if (estimate_logs(service, &exchange->survey.logs))
        return ask_redis(service, exchange);
    if (log_count_start(service, exchange))
        return STEP_JOB;
    exchange->survey.logs = atomic_load(&service->shared->stats.logs);
    return ask_redis(service, exchange);
}

static enum step resume_batch_check(struct service *service, struct exchange *exchange)
{
    log_count_finish(service, exchange);
    return ask_redis(service, exchange);
}

static const char *judge_volume(const struct service *service)
{
    int error = volume_error(service);

    if (!error && config_uses_redis(service->config))
        error = creation_lock_check_access(&service->root);
    if (error == ENOENT)
        return SITE_CHECK_NO_ROOT;
    if (error)
        return error == ENOSPC ? SITE_CHECK_VOLUME_FULL : SITE_CHECK_NOT_WRITABLE;
    return faults_active(&service->shared->faults, FAULT_STUCK) ? SITE_CHECK_STUCK : NULL;
}

static const char *judge_batch(const struct service *service, const struct exchange *exchange)
{
    enum verdict verdict = exchange->admission.decision.verdict;
    const char *volume_fault = judge_volume(service);

    if (volume_fault || exchange->admission.question.kind != ADMIT_CHECK_RATE)
        return volume_fault ? volume_fault : SITE_CHECK_OK;
    if (verdict == VERDICT_NO_REDIS)
        return SITE_CHECK_NO_REDIS;
    if (exchange->survey.logs >= service->settings->max_logs)
        return SITE_CHECK_QUOTA_FULL;
    if (verdict == VERDICT_CREATION_LIMITED)
        return SITE_CHECK_LIMITED;
    bool is_locked =
        health_fails_batches(service, ANSWER_LOCK_TAKEN) && creation_lock_is_taken(&service->root);
    return is_locked ? SITE_CHECK_LOCKED : SITE_CHECK_OK;
}

static enum piece write_word(struct buffer *piece, const char *word, const char *type)
{
    response_start(piece, 200);
    buffer_printf(piece, SITE_CHECK_HEADER ": %s\r\nContent-Type: %s; charset=utf-8\r\n\r\n", word,
                  type);
    return PIECE_LAST;
}

static enum piece write_batch_check(struct service *service, struct exchange *exchange,
                                    struct buffer *piece)
{
    return write_word(piece, service->disabled ? SITE_CHECK_OK : judge_batch(service, exchange),
                      "text/plain");
}

static enum piece write_page_check(struct service *service, struct exchange *exchange,
                                   struct buffer *piece)
{
    bool is_download = text_ends_with_any_case(exchange->request.path, TEXT(ROOT_LOG_NAME));

    (void)service;
    return write_word(piece, SITE_CHECK_OK, is_download ? "text/plain" : "text/html");
}

static bool has_check_cookie(const struct request *request)
{
    struct text name, value;

    for (size_t i = 0; i < request->cookie_header_count; i++)
        for (struct text rest = request->cookie_headers[i]; cookie_take(&rest, &name, &value);)
            if (text_equals(name, TEXT(SITE_CHECK_COOKIE)))
                return true;
    return false;
}

const struct route *site_check_find_route(const struct request *request)
{
    static const struct route batch = {
        .begin = begin_batch_check, .resume = resume_batch_check, .write = write_batch_check};
    static const struct route page = {.write = write_page_check};

    if (!text_equals(request->method, TEXT("GET")))
        return text_equals(request->body, TEXT(SITE_CHECK_BODY)) ? &batch : NULL;
    return has_check_cookie(request) ? &page : NULL;
}
