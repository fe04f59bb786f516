/* The ingest route: from a request to a batch with an ID, and from its outcome to the answer. */
#pragma once

#include "service/route.h"
#include "store/tombstones.h"

enum step ingest_begin(struct service *service, struct exchange *exchange);

/*
 * For a batch that would make a log under an ID that has been erased. A late one is dropped, with
 * no cookie, since its browser has a fresh ID already. Any other gets a fresh ID here, and is then
 * a STEP_BATCH again.
 */
enum step ingest_leave_erased_id(struct service *service, struct exchange *exchange,
                                 enum tombstone_state erased);
