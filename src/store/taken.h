/*
 * Logs on their way into the ledger. Taking a log renames its directory to .taken-BATCH-RANDOM,
 * which frees its slot and drops its ID in one step. The ledger names the last batch that it
 * includes, so a taken log is always in just one of two states: still to be counted from its
 * lines, or counted by the ledger and only waiting to be deleted.
 *
 * Changes need the exclusive ledger lock. A function that returns an int gives 0 or an errno value.
 */
#pragma once

#include "store/log.h"

enum { TAKEN_RANDOM_DIGITS = 16 };

struct taken_name {
    uint32_t batch;                       /* one a second lasts 136 years */
    char random[TAKEN_RANDOM_DIGITS + 1]; /* stays the same from batch to batch */
};

MUST_CHECK bool taken_parse_name(struct taken_name *taken, const char *name);

struct log_place taken_place(const struct taken_name *taken);

/* The reverse, for a place that is known to be a taken log's. */
struct taken_name taken_name_of(const struct log_place *place);

/* Takes a live log that the caller has locked, and gives its new place. */
MUST_CHECK int taken_take(const struct log *log, uint64_t batch, struct log_place *place);

/* Moves a taken log to another batch. */
MUST_CHECK int taken_move(const struct root *root, const struct log_place *place, uint64_t batch);

/* Deletes the log and its directory. ENOTEMPTY if that holds files that are not ours to delete. */
MUST_CHECK int taken_delete(const struct root *root, const struct log_place *place);
