/*
 * The work of the stages that open a batch's log, or make it, as far as the limits allow.
 * pool/stages.c has their order, and limits/protocol.h the reasons for it.
 *
 * No limit refuses a repeat. So a batch with an ID that is over its log's rate goes on to the log,
 * and is refused there, under the lock, if it is new.
 */
#pragma once

#include "service/exchange.h"
#include "service/service.h"

enum step admit_find_log(struct service *service, struct exchange *exchange);
enum step admit_follow_verdict(struct service *service, struct exchange *exchange);

/* The creation lock is held from the first of these until one of the others lets it go. */
enum step admit_claim_slot(struct service *service, struct exchange *exchange);
enum step admit_claim_with_count(struct service *service, struct exchange *exchange);
enum step admit_make_log(struct service *service, struct exchange *exchange);

/*
 * Whether the batch can go no further, because recording has been turned off or the root has gone
 * since it was read. Its answer is then set.
 */
bool admit_is_barred(struct service *service, struct exchange *exchange);

/* Notes a fault of the volume or the log, and refuses the batch for it. */
enum step admit_fail(struct service *service, struct exchange *exchange, int error);
