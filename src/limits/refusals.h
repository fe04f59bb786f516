/*
 * Remembers the logs that Redis has refused for their rate, so that a flood need not ask it again.
 *
 * The limit stays exact. A refused batch uses nothing, so a full window gets room at the very
 * moment that Redis named, and no sooner. Redis names it as a wait, and we know only that it
 * decided between our question and its reply. So we refuse without asking until that wait has
 * passed since the question, and tell the client to wait until it has passed since the reply.
 */
#pragma once

#include "limits/protocol.h"

/* Twice the default quota. Past that, a refusal that ends soon is forgotten, and Redis is asked. */
enum { REFUSALS_SETS = 512, REFUSALS_IN_A_SET = 4 };

/* A zeroed one remembers nothing. */
struct refusals {
    struct refusal {
        union window_hash log;
        int64_t certain_until_ms;
        int64_t over_at_ms;
    } sets[REFUSALS_SETS][REFUSALS_IN_A_SET];
};

void refusals_add(struct refusals *refusals, const union window_hash *log, int64_t wait_ms,
                  int64_t asked_at_ms, int64_t replied_at_ms);

/* How long the log must wait, or 0 if Redis has to be asked. */
int64_t refusals_wait_ms(const struct refusals *refusals, const union window_hash *log,
                         int64_t now_ms);
