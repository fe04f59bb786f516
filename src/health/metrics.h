/* The whole pool's metrics as Prometheus text. A figure that is not known is left out. */
#pragma once

#include "service/service.h"

void metrics_write(const struct service *service, bool redis_is_up, struct buffer *text);

/* The rest. It has a series for each kind of refused event, so it needs a piece of the answer to
 * itself.
 */
void metrics_write_skips(const struct service *service, struct buffer *text);
