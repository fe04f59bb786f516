/* The ingest route: from a request to a batch with an ID, and from its outcome to the answer. */
#pragma once

#include "server/routes.h"

enum step ingest_begin(struct service *service, struct exchange *exchange);
enum piece ingest_write(struct service *service, struct exchange *exchange, struct buffer *piece);
