/* What the pool has been answering lately, and which of its refusals are still going on. */
#pragma once

#include "service/service.h"

/* Notes the answer to a batch. Call it before stats_add_answer. */
void health_note_answer(struct service *service, const struct exchange *exchange);

/* A request for the ingest route has come under another BASE_PATH. */
void health_note_unknown_path(struct service *service);

/* A counter's growth in the last STATS_RECENT_MINUTES. */
uint64_t health_recent(const struct service *service, size_t counter);

/* Whether `answer` is 503 or log_full, and batches are still getting it. */
bool health_fails_batches(const struct service *service, enum answer answer);
bool health_fails_every_batch(const struct service *service);

bool health_gets_unknown_paths(const struct service *service);

/* Whether `answer` is creation_limited or quota_full, and newcomers are still getting it. */
bool health_limits_newcomers(const struct service *service, enum answer answer);

/*
 * The most newcomers in any one of the last STATS_RECENT_MINUTES. Each batch that was refused a new
 * log counts as a newcomer.
 */
uint64_t health_newcomers_in_busiest_minute(const struct service *service);

/* To one significant digit, for a value that a remedy proposes. */
uint64_t health_round_up(uint64_t number);
