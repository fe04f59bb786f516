/* What becomes of a batch whose log fails or is locked, and the faults that go with that. */
#pragma once

#include "server/exchange.h"
#include "server/service.h"

/* 0 if the root can take writes now, or else an errno value. */
int volume_error(const struct service *service);

/* Refuses the batch. */
void volume_note_failure(struct service *service, struct exchange *exchange, int error);

/* Leaves the exchange for the next group, or refuses it if it has waited too long. */
void volume_note_busy(struct service *service, struct exchange *exchange);

void volume_note_success(struct service *service, const struct log *log);
