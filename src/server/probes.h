/* Every path but the ingest route: healthz, readyz, metrics, and 404 for the rest. */
#pragma once

#include "server/request.h"
#include "server/service.h"

/* `name` is what follows api/event-log/ in the path, if that is there. */
void probes_answer(struct service *service, const struct request *request, struct text name,
                   struct buffer *response);
