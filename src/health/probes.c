#include "health/probes.h"

#include "fastcgi/response.h"
#include "health/diagnosis.h"
#include "health/health.h"
#include "health/log_count.h"
#include "health/metrics.h"
#include "service/volume.h"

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
    if (service_is_in_wrong_mode(service, &exchange->request) ||
        (!service->settings->opt_out.active && volume_error(service) != 0))
        return write_words(piece, 503, "unavailable");
    /* Not 503: a balancer would send no more batches, and only a batch can show a recovery. */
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

enum step probes_count_logs(struct service *service, struct exchange *exchange)
{
    return log_count_start(service, exchange) ? STEP_JOB : probes_check_redis(service, exchange);
}

enum step probes_keep_count(struct service *service, struct exchange *exchange)
{
    log_count_finish(service, exchange);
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
