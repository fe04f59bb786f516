#include "service/service.h"

#include <errno.h>
#include <fcntl.h>

static void observe_redis(void *faults, const char *cause)
{
    if (cause)
        faults_begin(faults, FAULT_REDIS, cause);
    else
        faults_end(faults, FAULT_REDIS);
}

static void adopt(struct service *service, struct config *config, const struct schema *schema)
{
    config_free(service->config);
    schema_free(&service->schema);
    service->config = config;
    service->schema = *schema;
    service->settings = service->identifier.settings = &config->settings;
    service->root.path = config->settings.root;
    service->root.is_local = !config->settings.hosted;
    keyring_init(&service->identifier.keyring, &config->keys);
    if (config_uses_redis(config))
        limits_configure(&service->limits, &config->settings, &config->keys, &config->redis,
                         service->now_us / 1000);
}

void service_follow_reload(struct service *service)
{
    uint64_t number = service->config_number;
    struct config *config = shared_fetch(service->shared, &number);
    struct schema schema;
    struct problem problem;

    /* The master has parsed the same text, so only memory can fail; the next call tries again. */
    if (config && config_parse_schema(config, &schema, &problem)) {
        adopt(service, config, &schema);
        service->config_number = number;
    } else {
        config_free(config);
    }
}

bool service_start(struct service *service, struct shared *shared, size_t worker, int epoll)
{
    struct redis_options redis = {
        .epoll_fd = epoll,
        .epoll_data.ptr = &service->limits,
        .listener = observe_redis,
        .context = &shared->faults,
    };

    service->shared = shared;
    service->stats = &shared->stats.workers[worker];
    service->stamp = shared->stamp;
    root_init(&service->root, NULL);
    if (!jobs_init(&service->jobs) || !limits_init(&service->limits, redis))
        return false;
    service_follow_reload(service);
    return service->config != NULL;
}

void service_refresh(struct service *service)
{
    line_stamp_set_time(&service->stamp, time(NULL));
    service->root_error = root_refresh(&service->root);
    service->disabled = service->settings->opt_out.active || root_is_disabled(&service->root);
}

bool service_is_in_wrong_mode(const struct service *service, const struct request *request)
{
    return request->expects_hosted && !service->settings->hosted;
}

int service_open_job_root(const struct service *service, struct exchange *exchange)
{
    root_close(&exchange->job_root);
    exchange->job_root = service->root;
    exchange->job_root.path = NULL; /* a reload frees it */
    exchange->job_root.fd = fcntl(service->root.fd, F_DUPFD_CLOEXEC, 0);
    return exchange->job_root.fd < 0 ? errno : 0;
}

bool service_estimate_logs(const struct service *service, uint64_t serial, uint64_t *logs)
{
    struct recount_result latest = recount_latest(&service->shared->recount);

    return recount_estimate(&latest, &service->root, serial, service->settings->max_logs,
                            service->now_us / 1000, logs);
}

/* In a thread. */
static void count_logs(void *subject)
{
    struct exchange *exchange = subject;

    if (!exchange->job_error)
        exchange->job_error = root_count_logs(&exchange->job_root, &exchange->counted_logs);
    root_close(&exchange->job_root);
}

void service_count_logs(struct service *service, struct exchange *exchange)
{
    exchange->job_error = service_open_job_root(service, exchange);
    jobs_start(&service->jobs, &exchange->job, count_logs, exchange);
}
