#include "limits/refusals.h"

/* Both clocks are cut to whole milliseconds. */
enum { ROUNDING_MS = 1 };

static bool is_about(const struct refusal *refusal, const union window_hash *log)
{
    return memcmp(refusal->log.bytes, log->bytes, sizeof log->bytes) == 0;
}

void refusals_add(struct refusals *refusals, const union window_hash *log, int64_t wait_ms,
                  int64_t asked_at_ms, int64_t replied_at_ms)
{
    struct refusal *set = refusals->sets[log->number % REFUSALS_SETS];
    struct refusal *chosen = set;

    for (size_t i = 1; i < REFUSALS_IN_A_SET && !is_about(chosen, log); i++)
        if (is_about(&set[i], log) || set[i].certain_until_ms < chosen->certain_until_ms)
            chosen = &set[i];
    *chosen = (struct refusal){*log, asked_at_ms + wait_ms - ROUNDING_MS, replied_at_ms + wait_ms};
}

int64_t refusals_wait_ms(const struct refusals *refusals, const union window_hash *log,
                         int64_t now_ms)
{
    const struct refusal *set = refusals->sets[log->number % REFUSALS_SETS];

    for (size_t i = 0; i < REFUSALS_IN_A_SET; i++)
        if (now_ms < set[i].certain_until_ms && is_about(&set[i], log))
            return set[i].over_at_ms - now_ms;
    return 0;
}
