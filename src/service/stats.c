#include "service/stats.h"

const int64_t stats_latency_bounds_us[STATS_LATENCY_BOUNDS] = {
    100, 250, 500, 1000, 2500, 5000, 10000, 25000, 50000, 100000, 250000, 1000000};

void stats_beat(struct worker_stats *stats)
{
    atomic_fetch_add_explicit(&stats->heartbeat, 1, memory_order_relaxed);
}

void stats_add(struct worker_stats *stats, enum stats_counter counter, uint64_t amount)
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

/* Never 0, since that stands for an entry of the ring that has not been used. */
static int64_t minute_of(int64_t now_ms)
{
    return now_ms / 60000 + STATS_RECENT_MINUTES;
}

void stats_start_minute(struct worker_stats *stats, int64_t now_ms)
{
    int64_t minute = minute_of(now_ms);
    struct stats_minute *start = &stats->minutes[minute % STATS_RECENT_MINUTES];

    if (atomic_load_explicit(&start->minute, memory_order_relaxed) == minute)
        return;
    for (size_t i = 0; i < COUNTER_COUNT; i++)
        atomic_store(&start->counters[i], atomic_load(&stats->counters[i]));
    atomic_store(&start->minute, minute);
}

/* Since the start of the minute `first`. */
static uint64_t growth_in_worker(const struct worker_stats *stats, size_t counter, int64_t first,
                                 int64_t now)
{
    for (int64_t minute = first; minute <= now; minute++) {
        const struct stats_minute *start = &stats->minutes[minute % STATS_RECENT_MINUTES];
        if (atomic_load(&start->minute) == minute) {
            uint64_t before = atomic_load(&start->counters[counter]);
            return atomic_load(&stats->counters[counter]) - before;
        }
    }
    return 0;
}

static uint64_t growth(const struct stats *stats, size_t workers, size_t counter, int64_t minutes,
                       int64_t now_ms)
{
    int64_t now = minute_of(now_ms);
    uint64_t total = 0;

    for (size_t i = 0; i < workers; i++)
        total += growth_in_worker(&stats->workers[i], counter, now - minutes + 1, now);
    return total;
}

uint64_t stats_recent(const struct stats *stats, size_t workers, size_t counter, int64_t now_ms)
{
    return growth(stats, workers, counter, STATS_RECENT_MINUTES, now_ms);
}

uint64_t stats_recent_peak(const struct stats *stats, size_t workers, const size_t *counters,
                           size_t count, int64_t now_ms)
{
    uint64_t peak = 0, later = 0;

    for (int64_t minutes = 1; minutes <= STATS_RECENT_MINUTES; minutes++) {
        uint64_t total = 0;
        for (size_t i = 0; i < count; i++)
            total += growth(stats, workers, counters[i], minutes, now_ms);
        if (total > later + peak)
            peak = total - later;
        later = total;
    }
    return peak;
}
