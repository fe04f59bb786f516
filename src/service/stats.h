/* The pool's counters. They live in shared memory, so they outlast any one worker. */
#pragma once

#include <stdalign.h>
#include <stdatomic.h>

#include "config/settings.h"
#include "service/answer.h"
#include "service/cookie_watch.h"
#include "service/refused_events.h"
#include "service/symptom.h"

enum { STATS_LATENCY_BOUNDS = 12, STATS_CACHE_LINE_BYTES = 64, STATS_RECENT_MINUTES = 15 };

extern const int64_t stats_latency_bounds_us[STATS_LATENCY_BOUNDS];

enum stats_counter {
    COUNTER_ANSWERS,                                    /* one for each enum answer */
    COUNTER_LATENCIES = COUNTER_ANSWERS + ANSWER_COUNT, /* one for each bound, and one past them */
    COUNTER_LATENCY_US = COUNTER_LATENCIES + STATS_LATENCY_BOUNDS + 1,
    COUNTER_OWN_COOKIE_FAILURES,
    COUNTER_FLASK_COOKIE_FAILURES,
    COUNTER_DROPPED_CONNECTIONS,
    COUNTER_UNKNOWN_PATHS,
    COUNTER_NEW_LOGS,
    COUNTER_LIMITED_PRIVATELY, /* newcomers with a private address who got 429 */
    COUNTER_COUNT,
};

/* Only its own worker writes to one of these. */
struct worker_stats {
    alignas(STATS_CACHE_LINE_BYTES) atomic_ullong heartbeat;
    atomic_ullong counters[COUNTER_COUNT];
    /* A ring: the counters as they were at the start of each recent minute that had a request. */
    struct stats_minute {
        atomic_llong minute;
        atomic_ullong counters[COUNTER_COUNT];
    } minutes[STATS_RECENT_MINUTES];
};

struct stats {
    atomic_ullong restarts;
    atomic_ullong reloads;
    atomic_ullong failed_reloads;

    /* The last survey of the logs, for the metrics. */
    atomic_llong counting_since_ms;
    atomic_llong counted_at_ms;
    atomic_ullong counted_revision;
    atomic_ullong logs;
    atomic_ullong overdue_logs;

    struct cookie_watch cookies;
    struct refused_events refused_events;
    struct symptom refusals[ANSWER_COUNT];
    struct symptom unknown_paths;

    struct worker_stats workers[SETTINGS_MAX_WORKERS];
};

/* Shows the master that the worker has not hung. */
void stats_beat(struct worker_stats *stats);

void stats_add(struct worker_stats *stats, enum stats_counter counter, uint64_t amount);
void stats_add_answer(struct worker_stats *stats, enum answer answer, int64_t latency_us);

/* The sum over the first `workers` workers. */
uint64_t stats_total(const struct stats *stats, size_t workers, size_t counter);

/* Call it before adding to a counter that stats_recent is asked about. */
void stats_start_minute(struct worker_stats *stats, int64_t now_ms);

/* As stats_total, but over this minute and the STATS_RECENT_MINUTES - 1 before it. */
uint64_t stats_recent(const struct stats *stats, size_t workers, size_t counter, int64_t now_ms);

/* The most that the `count` counters together grew in any one of those minutes. */
uint64_t stats_recent_peak(const struct stats *stats, size_t workers, const size_t *counters,
                           size_t count, int64_t now_ms);
