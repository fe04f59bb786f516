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
enum { MISFITS_MAX = 96 };

struct misfit {
    atomic_int state;
    enum event_fault fault;
    char event[SCHEMA_MAX_NAME_BYTES + 1]; /* either may be empty */
    char field[SCHEMA_MAX_NAME_BYTES + 1];
    atomic_ullong skips;
    atomic_llong seen_at_ms; /* 0 if not since the last reload */
};

struct misfits {
    struct misfit kinds[MISFITS_MAX];
};

/* A batch's skipped events, as places in the table. Unlike the schema, these outlast a reload. */
struct misfit_list {
    uint8_t count;
    uint8_t places[BATCH_MAX_EVENTS];
};

/* For the master, before there is a worker. */
void misfits_init(struct misfits *misfits);

/* For the master, at a reload: no kind has been seen under the new schema. */
void misfits_forget_sightings(struct misfits *misfits);

void misfits_list(struct misfits *misfits, const struct batch_misfit *found, size_t count,
                  struct misfit_list *list);

/* Both warn of a kind that has not been seen lately. */
void misfits_note_skips(struct misfits *misfits, const struct misfit_list *list, int64_t now_ms);
void misfits_note_refusal(struct misfits *misfits, const struct batch_reader *reader,
                          int64_t now_ms);

/* Whether any of them is an event that the site should have had. */
bool misfits_lose_events(const struct misfits *misfits, const struct misfit_list *list);

/* NULL if that place is not in use. */
const struct misfit *misfits_get(const struct misfits *misfits, size_t place);

/* Whether it has been seen lately, and loses events that the site should have. */
bool misfit_shows_schema_behind(const struct misfit *misfit, bool skips_unknown, int64_t now_ms);

/* As in "an unknown value in view_opened.view". */
void misfit_describe(const struct misfit *misfit, struct buffer *text);
