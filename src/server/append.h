/* The stage that writes admitted batches, with one lock and at most one sync for each log. */
#pragma once

#include "server/exchange.h"
#include "server/service.h"

/* Takes up to LIMITS_MAX_GROUP exchanges from STAGE_APPEND onwards. */
void append_group(struct service *service, struct exchange *const *group, size_t count);
