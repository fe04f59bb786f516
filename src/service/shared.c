#include "service/shared.h"

#include <stdlib.h>
#include <sys/mman.h>

struct shared *shared_create(void)
{
    struct shared *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    if (shared == MAP_FAILED)
        return NULL;
    line_stamp_init(&shared->stamp);
    cookie_watch_init(&shared->stats.cookies);
    refused_events_init(&shared->stats.refused_events);
    return shared;
}

void shared_publish(struct shared *shared, const struct config *config)
{
    atomic_fetch_add(&shared->config_number, 1);
    atomic_thread_fence(memory_order_release);
    memcpy(&shared->config, config, config_size(config));
    atomic_fetch_add(&shared->config_number, 1);
    cookie_watch_reset(&shared->stats.cookies);
    atomic_store(&shared->stats.counted_at_ms, 0); /* USAGE_MAX_AGE may have changed */
    refused_events_forget_sightings(&shared->stats.refused_events);
}

struct config *shared_fetch(const struct shared *shared, uint64_t *number)
{
    uint64_t before = atomic_load_explicit(&shared->config_number, memory_order_acquire);

    if (before == *number || before % 2 == 1)
        return NULL;
    struct config *config = malloc(sizeof *config);
    size_t size = config_size(&shared->config);
    if (!config)
        return NULL;
    memcpy(config, &shared->config, size < sizeof *config ? size : sizeof *config);
    atomic_thread_fence(memory_order_acquire);
    if (atomic_load(&shared->config_number) != before) {
        config_free(config);
        return NULL;
    }
    *number = before;
    return config;
}
