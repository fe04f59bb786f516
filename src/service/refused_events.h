/*
 * The kinds of event that the schema has refused, for the whole pool. A kind is a fault with the
 * schema's own names for the event and the field, so nothing here comes from a request. The table
 * lives in shared memory and only grows. Once it is full, a new kind counts under its fault alone.
 */
#pragma once

#include <stdatomic.h>

#include "base/problem.h"
#include "events/batch.h"

/* As many as the metrics can list in one piece of an answer. */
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

/* A batch's skipped events, as places in the table. Unlike the schema, these outlast a reload. */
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

/* Both warn of a kind that has not been seen lately. */
void refused_events_note_skips(struct refused_events *table, const struct refused_kind_list *list,
                               int64_t now_ms);
void refused_events_note_refusal(struct refused_events *table, const struct batch_reader *reader,
                                 int64_t now_ms);

/* Whether any of them is an event that the site should have had. */
bool refused_events_lose_events(const struct refused_events *table,
                                const struct refused_kind_list *list);

/* NULL if that place is not in use. */
const struct refused_kind *refused_events_get(const struct refused_events *table, size_t place);

/* Whether it has been seen lately, and loses events that the site should have. */
bool refused_kind_shows_schema_behind(const struct refused_kind *kind, bool skips_unknown,
                                      int64_t now_ms);

/* As in "an unknown value in view_opened.view". */
void refused_kind_describe(const struct refused_kind *kind, struct buffer *text);
