/*
 * A worker process: one epoll loop over many kept connections, Redis and the threads that do its
 * jobs. One pass through the loop is a turn. The requests of a turn share one call to Redis, so the
 * busier the worker is, the less each request costs.
 */
#pragma once

#include "pool/listener.h"
#include "service/shared.h"

/* Serves until SIGTERM, SIGINT or SIGQUIT, which must be blocked. Returns a sysexits code. */
int worker_run(struct shared *shared, size_t index, struct listener *listener);
