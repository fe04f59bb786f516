/*
 * A worker process: one epoll loop over many kept connections. Each turn reads every request that
 * is ready and serves them as one group, so the busier it is, the less each request costs.
 */
#pragma once

#include "server/listener.h"
#include "server/shared.h"

/* Serves until SIGTERM, SIGINT or SIGQUIT, which must be blocked. Returns a sysexits code. */
int worker_run(struct shared *shared, size_t index, struct listener *listener);
