/* The stage that opens each batch's log, or makes it, as far as the limits allow. */
#pragma once

#include "server/exchange.h"
#include "server/service.h"

/* Takes up to LIMITS_MAX_GROUP exchanges from STAGE_ADMIT and STAGE_CREATE onwards. */
void admit_group(struct service *service, struct exchange *const *group, size_t count);
