/* Keeps the pool's `logs` and `overdue_logs` (service/stats.h) up to date, when a request asks. */
#pragma once

#include "service/service.h"

/*
 * Starts a job that counts the logs into the exchange's `survey`. Returns false and starts nothing
 * if the pool is local, if its last count is still good, or if another request is counting.
 */
MUST_CHECK bool log_count_start(struct service *service, struct exchange *exchange);

/* Call it when that job is done. It shares the result with the other workers. */
void log_count_finish(struct service *service, const struct exchange *exchange);
