/* Takes a group of requests through the stages: parse, identify, admit, append, answer. */
#pragma once

#include "server/exchange.h"
#include "server/service.h"

/* Readies an exchange whose connection has just received a request. */
void route_begin(struct exchange *exchange, int64_t now_us);

/*
 * Serves up to LIMITS_MAX_GROUP exchanges. One that is not STAGE_IDLE afterwards is waiting for a
 * lock or for its turn at Redis, and belongs in the next group too.
 */
void route_serve(struct service *service, struct exchange *const *group, size_t count);
