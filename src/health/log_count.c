#include "health/log_count.h"

enum {
    COUNT_GOOD_FOR_MS = 5000,
    COUNT_ABANDONED_AFTER_MS = 10000, /* by a worker that has been killed */
};

/* One worker counts at a time, and only when the root has changed or the count has aged. */
static bool claim_count(struct stats *stats, uint64_t revision, long long now_ms)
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

bool log_count_start(struct service *service, struct exchange *exchange)
{
    if (!service->settings->hosted || service->root_error ||
        !claim_count(&service->shared->stats, service->root.revision, service->now_us / 1000))
        return false;
    exchange->survey = (struct survey){0};
    exchange->max_age_seconds = service->settings->max_age_seconds;
    exchange->job_error = service_open_job_root(service, exchange);
    jobs_start(&service->jobs, &exchange->job, survey_root, exchange);
    return true;
}

void log_count_finish(struct service *service, const struct exchange *exchange)
{
    struct stats *stats = &service->shared->stats;

    atomic_store(&stats->logs, exchange->survey.logs);
    atomic_store(&stats->overdue_logs, exchange->survey.overdue_logs);
    atomic_store(&stats->counted_revision, exchange->job_root.revision);
    atomic_store(&stats->counted_at_ms, exchange->job_error ? 0 : exchange->started_us / 1000);
    atomic_store(&stats->counting_since_ms, 0);
}
