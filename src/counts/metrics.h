/* A tally as metrics, with the names and labels that `counts` and the export share. */
#pragma once

#include "tally/tally.h"

enum metric_health_index {
    METRIC_FILES_FOUND,
    METRIC_PARSE_ERRORS,
    METRIC_SCAN_ERRORS,
    METRIC_HEALTH_COUNT,
    /* The export leaves out the metrics from here on. */
    METRIC_SESSIONS = METRIC_HEALTH_COUNT,
    METRIC_VISITORS,
    METRIC_OWN_COUNT,
};

struct metric_name {
    char text[4 * SCHEMA_MAX_NAME_BYTES];
};

struct metric_label {
    struct text name, value; /* neither needs escaping in JSON or in Prometheus's text */
};

/* One of the collector's own figures, which are about no one event. */
struct metric_health {
    struct metric_name name;
    const char *help;
    bool is_counter; /* or else a gauge */
    uint64_t value;
};

/* The schema's service, with '_' for '-'. */
struct metric_name metric_prefix(const struct schema *schema);

/* PREFIX_EVENT_total. */
struct metric_name metric_event_name(const struct schema *schema, const struct schema_event *event);

/* By name. */
void metric_sort_labels(struct metric_label *labels, size_t count);

/* Gives the event's fields in the order of their names, and returns how many there are. */
size_t metric_labels(const struct event *event, struct metric_label labels[SCHEMA_MAX_FIELDS]);

struct metric_health metric_health(const struct tally *tally, enum metric_health_index index);

/* Whether one of the collector's own figures has this name, which an event then cannot have. */
bool metric_is_taken(const struct tally *tally, const struct metric_name *name);
