/*
 * The end of the ingest route: counts a batch's outcome, and writes its response. The response
 * repeats nothing of the request, except an origin that is in ALLOWED_ORIGINS.
 */
#pragma once

#include "service/route.h"

enum piece ingest_reply_write(struct service *service, struct exchange *exchange,
                              struct buffer *piece);
