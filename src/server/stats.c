#include "server/stats.h"

const int64_t stats_latency_bounds_us[STATS_LATENCY_BOUNDS] = {
    100, 250, 500, 1000, 2500, 5000, 10000, 25000, 50000, 100000, 250000, 1000000};

void stats_beat(struct worker_stats *stats)
{
    atomic_fetch_add_explicit(&stats->heartbeat, 1, memory_order_relaxed);
}

void stats_add(struct worker_stats *stats, enum counter counter, uint64_t amount)
{
    atomic_ullong *value = &stats->counters[counter];

    atomic_store_explicit(value, atomic_load_explicit(value, memory_order_relaxed) + amount,
                          memory_order_relaxed);
}

void stats_add_answer(struct worker_stats *stats, enum answer answer, int64_t latency_us)
{
    unsigned bucket = 0;

    while (bucket < STATS_LATENCY_BOUNDS && latency_us > stats_latency_bounds_us[bucket])
        bucket++;
    stats_add(stats, COUNTER_ANSWERS + answer, 1);
    stats_add(stats, COUNTER_LATENCIES + bucket, 1);
    stats_add(stats, COUNTER_LATENCY_US, (uint64_t)latency_us);
}

uint64_t stats_total(const struct stats *stats, size_t workers, size_t counter)
{
    uint64_t total = 0;

    for (size_t i = 0; i < workers; i++)
        total += atomic_load_explicit(&stats->workers[i].counters[counter], memory_order_relaxed);
    return total;
}
