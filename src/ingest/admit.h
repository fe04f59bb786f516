/*
 * The stages that open a batch's log, or make it, as far as the limits allow. pool/stages.c has
 * their order, and limits/protocol.h the reasons for it.
 *
 * A repeat is a second copy of a batch that has been written, and no limit may refuse it. Only the
 * log's list of batches can tell a repeat, and only under the log's lock. So a batch that has a
 * batch_id goes on to its log even when it is over the rate, and is refused there if it is new.
 */
#pragma once

#include "service/exchange.h"
#include "service/service.h"

enum step admit_find_log(struct service *service, struct exchange *exchange);
enum step admit_follow_verdict(struct service *service, struct exchange *exchange);

/* The first of these takes the creation lock, and whichever runs last releases it. */
enum step admit_claim_slot(struct service *service, struct exchange *exchange);
enum step admit_claim_with_count(struct service *service, struct exchange *exchange);
enum step admit_make_log(struct service *service, struct exchange *exchange);

/*
 * Whether the batch can go no further, because recording has been turned off or the root has gone
 * since it was read. Its answer is then set.
 */
bool admit_must_stop(struct service *service, struct exchange *exchange);

/* Notes a fault of the volume or the log, and refuses the batch for it. */
enum step admit_fail(struct service *service, struct exchange *exchange, int error);
