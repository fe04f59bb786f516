/*
 * The start of the ingest route: checks the request, parses its batch, and finds out whose it is.
 */
#pragma once

#include "service/route.h"
#include "store/tombstones.h"

enum step ingest_begin(struct service *service, struct exchange *exchange);

/*
 * Handles a batch whose cookie has an ID that has been erased. If the visitor erased it a moment
 * ago (TOMBSTONE_LATE), the batch was already on its way and the browser has a fresh ID by now, so
 * the batch is dropped and no cookie is set. Otherwise it gets a fresh ID here, and STEP_BATCH is
 * returned.
 */
enum step ingest_handle_erased_id(struct service *service, struct exchange *exchange,
                                  enum tombstone_state erased);
