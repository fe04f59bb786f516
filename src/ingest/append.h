/*
 * The work of the stages that write an admitted batch.
 *
 * With USAGE_FSYNC, the first batch for a log in a turn leads a sync. Later ones in that turn are
 * written through its descriptor and wait for the same sync, which starts when the turn ends. The
 * log stays locked until then, so that if the sync fails they can all be taken back.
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
