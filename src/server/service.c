#include "server/service.h"

#include "base/clock.h"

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
    keyring_init(&service->identifier.keyring, &config->keys);
    if (config_uses_redis(config))
        limits_configure(&service->limits, &config->settings, &config->keys, &config->redis);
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

bool service_start(struct service *service, struct shared *shared, size_t worker)
{
    service->shared = shared;
    service->stats = &shared->stats.workers[worker];
    service->stamp = shared->stamp;
    root_init(&service->root, NULL);
    limits_init(&service->limits, observe_redis, &shared->faults);
    service_follow_reload(service);
    if (!service->config)
        return false;
    service_begin_group(service);
    if (config_uses_redis(service->config))
        service_redis_is_up(service); /* so that a warning comes before the pool says "ready" */
    return true;
}

void service_begin_group(struct service *service)
{
    service->now_us = clock_now_us();
    line_stamp_set_time(&service->stamp, time(NULL));
    limits_begin_group(&service->limits, service->now_us / 1000);
    service->root_error = root_refresh(&service->root);
    service->disabled = service->settings->opt_out.active || root_is_disabled(&service->root);
}

bool service_redis_is_up(struct service *service)
{
    return limits_decide(&service->limits, NULL, 0, &(struct quota_view){0});
}
