/* The routes healthz, readyz and metrics, and the answer to `usagelog status`. */
#pragma once

#include "service/route.h"

enum piece probes_write_healthz(struct service *service, struct exchange *exchange,
                                struct buffer *piece);

/* Tests Redis with a call that changes nothing. If that fails, the answer is ANSWER_NO_REDIS. */
enum step probes_check_redis(struct service *service, struct exchange *exchange);
enum piece probes_write_readyz(struct service *service, struct exchange *exchange,
                               struct buffer *piece);
enum piece probes_write_status(struct service *service, struct exchange *exchange,
                               struct buffer *piece);

/* The `begin` and `resume` of the metrics. They update the count of logs, and then test Redis. */
enum step probes_count_logs(struct service *service, struct exchange *exchange);
enum step probes_keep_count(struct service *service, struct exchange *exchange);
enum piece probes_write_metrics(struct service *service, struct exchange *exchange,
                                struct buffer *piece);
