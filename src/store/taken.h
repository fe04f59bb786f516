/*
 * Logs on their way into the ledger. Taking a log renames its directory to .taken-BATCH-RANDOM,
 * which frees its slot and drops its ID in one step. The ledger names the last batch that it
 * includes, so a taken log is always in just one of two states: still to be counted from its
 * lines, or counted by the ledger and only waiting to be deleted.
 *
 * That name is as long as an ID, and stands in a log_id for store/log.h to open it by. Changes
 * need the exclusive ledger lock. A function that returns an int gives 0 or an errno value.
 */
#pragma once

#include "store/log.h"

MUST_CHECK bool taken_parse_name(struct log_id *id, struct text name);

uint64_t taken_batch(const struct log_id *taken);

/* The random part of the name, which stays the same from batch to batch. */
const char *taken_random_name(const struct log_id *taken);

/* Takes a live log that the caller has locked. */
MUST_CHECK int taken_take(const struct log *log, uint64_t batch);

/* Moves a taken log to another batch. */
MUST_CHECK int taken_move(const struct root *root, const struct log_id *taken, uint64_t batch);

/* Deletes the log and its directory. ENOTEMPTY if that holds files that are not ours to delete. */
MUST_CHECK int taken_delete(const struct root *root, const struct log_id *taken);
