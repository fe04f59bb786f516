#include "health/metrics.h"

#include <inttypes.h>
#include <stdio.h>

struct family {
    struct buffer *text;
    const char *name;
};

static struct family begin(struct buffer *text, const char *name, const char *type,
                           const char *help)
{
    buffer_printf(text, "# HELP usagelogd_%s %s\n# TYPE usagelogd_%s %s\n", name, help, name, type);
    return (struct family){text, name};
}

static void add(struct family family, uint64_t value)
{
    buffer_printf(family.text, "usagelogd_%s %" PRIu64 "\n", family.name, value);
}

static void add_labelled(struct family family, const char *label, const char *word, uint64_t value)
{
    buffer_printf(family.text, "usagelogd_%s{%s=\"%s\"} %" PRIu64 "\n", family.name, label, word,
                  value);
}

static uint64_t total(const struct service *service, size_t counter)
{
    return stats_total(&service->shared->stats, service->settings->workers, counter);
}

static void write_requests(const struct service *service, struct buffer *text)
{
    uint64_t by_outcome[OUTCOME_COUNT] = {0};
    struct family family = begin(text, "invalid_requests_total", "counter",
                                 "Invalid requests on the ingest route, by reason.");

    for (enum answer answer = 0; answer < ANSWER_COUNT; answer++) {
        const struct answer_form *form = answer_form(answer);
        uint64_t count = total(service, COUNTER_ANSWERS + answer);
        by_outcome[form->outcome] += count;
        if (form->reason)
            add_labelled(family, "reason", form->reason, count);
    }
    family = begin(text, "requests_total", "counter", "Requests on the ingest route, by outcome.");
    for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        add_labelled(family, "outcome", answer_outcome_name(outcome), by_outcome[outcome]);

    add(begin(text, "unknown_paths_total", "counter",
              "Requests for the ingest route under another BASE_PATH."),
        total(service, COUNTER_UNKNOWN_PATHS));

    family = begin(text, "cookie_failures_total", "counter",
                   "Cookies that were forged, expired or malformed.");
    add_labelled(family, "cookie", "own", total(service, COUNTER_OWN_COOKIE_FAILURES));
    add_labelled(family, "cookie", "flask", total(service, COUNTER_FLASK_COOKIE_FAILURES));
}

static void write_latency(const struct service *service, struct buffer *text)
{
    struct family buckets = {text, "request_duration_seconds_bucket"};
    uint64_t count = 0;

    begin(text, "request_duration_seconds", "histogram",
          "Time from reading a request on the ingest route to answering it.");
    for (size_t i = 0; i <= STATS_LATENCY_BOUNDS; i++) {
        char bound[sizeof "-1.23456e+100"] = "+Inf";
        if (i < STATS_LATENCY_BOUNDS)
            snprintf(bound, sizeof bound, "%g", (double)stats_latency_bounds_us[i] / 1e6);
        count += total(service, COUNTER_LATENCIES + i);
        add_labelled(buckets, "le", bound, count);
    }
    buffer_printf(text, "usagelogd_request_duration_seconds_sum %.6f\n",
                  (double)total(service, COUNTER_LATENCY_US) / 1e6);
    add((struct family){text, "request_duration_seconds_count"}, count);
}

static void write_hosted(const struct service *service, struct buffer *text)
{
    const struct stats *stats = &service->shared->stats;

    if (!service->root_error && atomic_load(&stats->counted_at_ms) > 0) {
        add(begin(text, "logs", "gauge", "Logs in the root."), atomic_load(&stats->logs));
        add(begin(text, "retention_overdue_logs", "gauge",
                  "Logs that are over a day past USAGE_MAX_AGE, or were erased over an hour ago."),
            atomic_load(&stats->overdue_logs));
    }
    add(begin(text, "logs_quota", "gauge", "The most logs that the root may hold."),
        service->settings->max_logs);
    add(begin(text, "cookies_not_returning", "gauge",
              "1 while the same addresses keep posting, nearly always without an ID."),
        cookie_watch_is_alarmed(&stats->cookies));
}

static void write_pool(const struct service *service, bool redis_is_up, struct buffer *text)
{
    const struct stats *stats = &service->shared->stats;
    uint64_t bytes;

    if (!service->root_error && root_free_bytes(&service->root, &bytes) == 0)
        add(begin(text, "volume_free_bytes", "gauge", "Free space on the root's volume."), bytes);
    if (config_uses_redis(service->config))
        add(begin(text, "redis_up", "gauge", "Whether Redis decides the limits now."), redis_is_up);
    add(begin(text, "recording_enabled", "gauge", "0 if either opt-out is in force."),
        !service->disabled);
    add(begin(text, "dropped_connections_total", "counter",
              "FastCGI peers that stalled, broke the protocol or were not allowed."),
        total(service, COUNTER_DROPPED_CONNECTIONS));
    add(begin(text, "worker_restarts_total", "counter", "Workers that died or hung."),
        atomic_load(&stats->restarts));
    struct family reloads = begin(text, "reloads_total", "counter", "Reloads, by result.");
    add_labelled(reloads, "result", "ok", atomic_load(&stats->reloads));
    add_labelled(reloads, "result", "failed", atomic_load(&stats->failed_reloads));
}

void metrics_write(const struct service *service, bool redis_is_up, struct buffer *text)
{
    write_requests(service, text);
    write_latency(service, text);
    if (service->settings->hosted)
        write_hosted(service, text);
    write_pool(service, redis_is_up, text);
}

static bool share_labels(const struct refused_kind *a, const struct refused_kind *b)
{
    return b && a->fault == b->fault && strcmp(a->event, b->event) == 0;
}

/*
 * The labels leave out the field, so several kinds may have the same labels. The first of them
 * writes their sum, and the others write nothing.
 */
static void add_skips(const struct refused_events *table, size_t index, struct buffer *text)
{
    const struct refused_kind *kind = refused_events_get(table, index);
    uint64_t count = 0;

    if (!kind || !batch_may_skip(kind->fault))
        return;
    for (size_t i = 0; i < REFUSED_KINDS_MAX; i++) {
        const struct refused_kind *other = refused_events_get(table, i);
        if (!share_labels(kind, other))
            continue;
        if (i < index)
            return;
        count += atomic_load(&other->skips);
    }
    buffer_printf(text, "usagelogd_skipped_events_total{reason=\"%s\",event=\"%s\"} %" PRIu64 "\n",
                  answer_form(answer_for_event(kind->fault))->reason, kind->event, count);
}

void metrics_write_skips(const struct service *service, struct buffer *text)
{
    begin(text, "skipped_events_total", "counter",
          "Events left out of a written batch. The event is empty unless the schema has it.");
    for (size_t i = 0; i < REFUSED_KINDS_MAX; i++)
        add_skips(&service->shared->stats.refused_events, i, text);
}
