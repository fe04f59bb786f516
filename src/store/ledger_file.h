/*
 * The ledger in the root, and the spare: a file that holds room for the next ledger, so that
 * reclaiming works on a full disk. Changing either takes the exclusive lock of store/ledger_lock.h.
 * A function that returns an int gives 0 or an errno value.
 */
#pragma once

#include "store/ledger.h"
#include "store/log_list.h"

/* A root without a ledger gives an empty one. It is to be freed either way. */
MUST_CHECK bool ledger_file_load(const struct root *root, struct ledger *ledger,
                                 struct problem *problem);

/*
 * Atomic and durable. It uses up the spare or, on a full disk without one, one of the taken logs
 * that have just been `folded` into the ledger (store/ledger_rescue.h).
 */
MUST_CHECK int ledger_file_save(const struct root *root, struct ledger *ledger,
                                const struct log_list *folded);

/* Makes a ledger that was saved in a log a plain one again, as far as there is room. */
void ledger_file_normalise(const struct root *root);

/* Makes the spare, as far as there is room. */
void ledger_file_reserve(const struct root *root);

/* As ledger_file_reserve, for a caller without the lock, and only if there is no spare yet. */
void ledger_file_hold_room(const struct root *root);

/* Gives the spare's room back to the volume. */
void ledger_file_release(const struct root *root);
