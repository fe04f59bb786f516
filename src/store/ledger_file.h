/*
 * The ledger in the root, and the spare: a file that holds room for the next ledger, so that
 * reclaiming works on a full disk. Changing either takes the exclusive lock of store/ledger_lock.h.
 * A function that returns an int gives 0 or an errno value.
 */
#pragma once

#include "store/ledger.h"
#include "store/root.h"

/*
 * As ledger_read. A root without a ledger gives an empty one. If the ledger has no `site`, that is
 * set to the root's fingerprint. Free the ledger whatever the result.
 */
MUST_CHECK bool ledger_file_load(const struct root *root, struct ledger *ledger, unsigned parts,
                                 struct problem *problem);

/* Saves atomically and durably. The spare becomes the ledger, so call ledger_file_reserve next. */
MUST_CHECK int ledger_file_save(const struct root *root, const struct ledger *ledger);

/* Makes the spare, as large as there is room for. It also calls data_loss_remember_ledger. */
void ledger_file_reserve(const struct root *root);

/* Every root that a pool or a reclaim has used has one. */
bool ledger_file_has_spare(const struct root *root);

/* As ledger_file_reserve, for a caller without the lock, and only if there is no spare yet. */
void ledger_file_hold_room(const struct root *root);

/* Gives the spare's room back to the volume. */
void ledger_file_release(const struct root *root);
