/*
 * The file .refused, in which pools add up the batches that they refused on each day, until a round
 * of reclaim moves those counts into the ledger.
 *
 * It is a list of records of 32 bytes, each changed in place under a flock on the file. A record is
 * "DATE ROUND COUNT", with 8 and 11 digits, or blanks if it is free. Pools add to records of round
 * 0. Reclaim writes its round into each record before it saves the ledger, and frees them after.
 * So, as with taken logs, the ledger includes exactly the records whose round is from 1 to its own.
 */
#pragma once

#include "store/ledger.h"
#include "store/root.h"

/* For a pool. Returns 0, or an errno value if nothing was added. */
MUST_CHECK int refused_add(const struct root *root, int day, uint64_t batches);

/* Adds the records that the ledger lacks to its `refused`. Returns 0 or an errno value. */
MUST_CHECK int refused_read(const struct root *root, struct ledger *ledger);

/*
 * The next two take the exclusive ledger lock. What they cannot do is left for a later round.
 */

/* As refused_read, for a ledger that is to be saved as `round`. True if there were any records. */
bool refused_take(const struct root *root, struct ledger *ledger, uint64_t round);

/* Frees the records that the saved ledger has. */
void refused_free_taken(const struct root *root, const struct ledger *ledger);
