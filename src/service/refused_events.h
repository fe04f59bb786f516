/*
 * Counts the events that the schema has refused, for the whole pool, by their kind. A kind is a
 * fault together with the schema's own names for the event and the field, so nothing here comes
 * from a request. The table is in shared memory and only grows. Once it is full, a new kind is
 * counted under its fault alone, without the names.
 */
#pragma once

#include <stdatomic.h>

#include "base/problem.h"
#include "events/batch.h"

/* The most that the metrics can list in one piece of their response. */
enum { REFUSED_KINDS_MAX = 96 };

struct refused_kind {
    atomic_int state;
    enum event_fault fault;
    char event[SCHEMA_MAX_NAME_BYTES + 1]; /* either may be empty */
    char field[SCHEMA_MAX_NAME_BYTES + 1];
    atomic_ullong skips;
    atomic_llong seen_at_ms; /* 0 if not since the last reload */
};

struct refused_events {
    struct refused_kind kinds[REFUSED_KINDS_MAX];
};

/* A batch's skipped events, as places in the table. These stay valid if the schema is reloaded. */
struct refused_kind_list {
    uint8_t count;
    uint8_t places[BATCH_MAX_EVENTS];
};

/* For the master, before there is a worker. */
void refused_events_init(struct refused_events *table);

/* For the master, at a reload: no kind has been seen under the new schema. */
void refused_events_forget_sightings(struct refused_events *table);

void refused_events_list(struct refused_events *table, const struct refused_event *found,
                         size_t count, struct refused_kind_list *list);

/* These two log a warning for each kind that has not been seen within SYMPTOM_LASTS_MS. */
void refused_events_note_skips(struct refused_events *table, const struct refused_kind_list *list,
                               int64_t now_ms);
void refused_events_note_refusal(struct refused_events *table, const struct batch_reader *reader,
                                 int64_t now_ms);

/* Whether any of the skipped events is one that the site was meant to record. */
bool refused_events_lose_events(const struct refused_events *table,
                                const struct refused_kind_list *list);

/* NULL if that place is not in use. */
const struct refused_kind *refused_events_get(const struct refused_events *table, size_t place);

/* Whether it has been seen lately, and suggests that the frontend is newer than the schema. */
bool refused_kind_shows_schema_behind(const struct refused_kind *kind, bool skips_unknown,
                                      int64_t now_ms);

/* As in "an unknown value in view_opened.view". */
void refused_kind_describe(const struct refused_kind *kind, struct buffer *text);
