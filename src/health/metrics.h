/* The whole pool's metrics as Prometheus text. A figure that is not known is left out. */
#pragma once

#include "service/service.h"

void metrics_write(const struct service *service, bool redis_is_up, struct buffer *text);

/*
 * Writes skipped_events_total. It has a series for each kind of refused event, which may fill a
 * whole piece of the response.
 */
void metrics_write_skips(const struct service *service, struct buffer *text);
