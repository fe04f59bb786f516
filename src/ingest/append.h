/*
 * The stages that write an admitted batch.
 *
 * With USAGE_FSYNC, the batches that one turn of the event loop has for a log share one sync. The
 * first is the leader. The others are written through the leader's descriptor and wait for its
 * sync, which starts when the turn ends. The log stays locked until the sync is done, so that if it
 * fails, all of those batches can be removed again.
 */
#pragma once

#include "service/exchange.h"
#include "service/service.h"

enum step append_batch(struct service *service, struct exchange *exchange);
enum step append_follow_sync(struct service *service, struct exchange *exchange);

/* Whether this turn has a sync that more batches could join. */
bool append_is_gathering(const struct service *service);

/* At the end of each turn. */
void append_start_syncs(struct service *service);
