#include "health/probes.h"

#include "fastcgi/response.h"
#include "health/diagnosis.h"
#include "health/health.h"
#include "health/metrics.h"
#include "service/volume.h"

enum {
    COUNT_GOOD_FOR_MS = 5000,
    COUNT_ABANDONED_AFTER_MS = 10000, /* by a worker that has been killed */
};

static enum piece write_words(struct buffer *piece, unsigned status, const char *words)
{
    response_start(piece, status);
    buffer_printf(piece, "Content-Type: text/plain; charset=utf-8\r\n\r\n%s\n", words);
    return PIECE_LAST;
}

enum piece probes_write_healthz(struct service *service, struct exchange *exchange,
                                struct buffer *piece)
{
    (void)service, (void)exchange;
    return write_words(piece, 200, "ok");
}

enum step probes_check_redis(struct service *service, struct exchange *exchange)
{
    if (!config_uses_redis(service->config))
        return STEP_ANSWER;
    exchange->admission = (struct admission){0};
    limits_ask(&service->limits, &exchange->admission, ADMIT_CHECK, service->now_us / 1000);
    return STEP_ASKED;
}

/* A pool that is told to record nothing is ready whatever state its volume is in. */
enum piece probes_write_readyz(struct service *service, struct exchange *exchange,
                               struct buffer *piece)
{
    if ((exchange->request.expects_hosted && !service->settings->hosted) ||
        (!service->settings->opt_out.active && volume_error(service) != 0))
        return write_words(piece, 503, "unavailable");
    /* Not 503: a pool that is then sent no batches could never show that it has recovered. */
    if (exchange->answer == ANSWER_NO_REDIS || health_fails_every_batch(service) ||
        faults_active(&service->shared->faults, FAULT_STUCK))
        return write_words(piece, 200, "degraded");
    return write_words(piece, 200, "ok");
}

enum piece probes_write_status(struct service *service, struct exchange *exchange,
                               struct buffer *piece)
{
    (void)exchange;
    response_start(piece, 200);
    buffer_add(piece, TEXT("Content-Type: application/json\r\n\r\n"));
    return diagnosis_write(service, piece) ? PIECE_LAST : PIECE_FAILED;
}

/* One worker counts at a time, and only when the root has changed or the count has aged. */
static bool wins_count(struct stats *stats, uint64_t revision, long long now_ms)
{
    long long counted_at_ms = atomic_load(&stats->counted_at_ms);
    long long since_ms = atomic_load(&stats->counting_since_ms);
    bool is_fresh = counted_at_ms > 0 && now_ms - counted_at_ms < COUNT_GOOD_FOR_MS &&
                    atomic_load(&stats->counted_revision) == revision;

    return !is_fresh && (since_ms == 0 || now_ms - since_ms >= COUNT_ABANDONED_AFTER_MS) &&
           atomic_compare_exchange_strong(&stats->counting_since_ms, &since_ms, now_ms);
}

/* In a thread. */
static void survey_root(void *subject)
{
    struct exchange *exchange = subject;

    if (!exchange->job_error)
        exchange->job_error = survey_logs(&exchange->job_root, exchange->max_age_seconds,
                                          time(NULL), &exchange->survey);
    root_close(&exchange->job_root);
}

bool probes_start_survey(struct service *service, struct exchange *exchange)
{
    if (!service->settings->hosted || service->root_error ||
        !wins_count(&service->shared->stats, service->root.revision, service->now_us / 1000))
        return false;
    exchange->survey = (struct survey){0};
    exchange->max_age_seconds = service->settings->max_age_seconds;
    exchange->job_error = service_lend_root(service, exchange);
    jobs_start(&service->jobs, &exchange->job, survey_root, exchange);
    return true;
}

void probes_finish_survey(struct service *service, const struct exchange *exchange)
{
    struct stats *stats = &service->shared->stats;

    atomic_store(&stats->logs, exchange->survey.logs);
    atomic_store(&stats->overdue_logs, exchange->survey.overdue_logs);
    atomic_store(&stats->counted_revision, exchange->job_root.revision);
    atomic_store(&stats->counted_at_ms, exchange->job_error ? 0 : exchange->started_us / 1000);
    atomic_store(&stats->counting_since_ms, 0);
}

enum step probes_count_logs(struct service *service, struct exchange *exchange)
{
    return probes_start_survey(service, exchange) ? STEP_JOB
                                                  : probes_check_redis(service, exchange);
}

enum step probes_keep_count(struct service *service, struct exchange *exchange)
{
    probes_finish_survey(service, exchange);
    return probes_check_redis(service, exchange);
}

enum piece probes_write_metrics(struct service *service, struct exchange *exchange,
                                struct buffer *piece)
{
    if (exchange->pieces_written > 0) {
        metrics_write_skips(service, piece);
        return PIECE_LAST;
    }
    response_start(piece, 200);
    buffer_add(piece, TEXT("Content-Type: text/plain; version=0.0.4; charset=utf-8\r\n\r\n"));
    metrics_write(service, exchange->answer != ANSWER_NO_REDIS, piece);
    return PIECE_MORE;
}
