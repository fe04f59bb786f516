/*
 * Erases a visitor's log: its directory is renamed as store/taken.h describes, which drops the ID
 * and frees the slot, and the next reclaim counts and deletes it. The ledger's lock is not needed.
 *
 * It happens under the log's lock, so no batch is cut, and under the creation lock, which also
 * guards the ID's tombstone. So a batch for this ID is either in the erased log, or finds the
 * tombstone when it tries to make the log again.
 */
#pragma once

#include <time.h>

#include "store/log.h"

enum erase_requester {
    ERASE_FOR_VISITOR, /* whose browser gets a fresh ID in the answer */
    ERASE_FOR_OPERATOR,
};

/*
 * Waits some seconds for the locks, and then for the disk. LOG_MISSING if the ID had no log, which
 * is a success too.
 */
MUST_CHECK int erase_log(const struct root *root, const struct log_id *id,
                         enum erase_requester requester);
