/* Begins and ends the lasting faults of the volume and of single logs, from what batches meet. */
#pragma once

#include "service/exchange.h"
#include "service/service.h"

/*
 * Whether the root could not be opened. A missing local root does not count: a batch will make it.
 */
bool volume_lacks_root(const struct service *service);

/* 0 if the root can take writes now, or else an errno value. */
int volume_error(const struct service *service);

void volume_note_failure(struct service *service, const struct log *log, int error);

/* For an exchange that has been refused because it waited too long. */
void volume_note_delay(struct service *service, const struct exchange *exchange);

/* Each worker calls it about once a second, to say whether one of its jobs has run for too long. */
void volume_note_jobs(struct service *service, bool is_stuck);

void volume_note_success(struct service *service, const struct log *log);
