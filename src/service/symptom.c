#include "service/symptom.h"

#include <sys/param.h>

/* More failures in a row than this are not bad luck, however many successes came before them. */
enum { MAX_CHANCE_RUN = 20 };

static bool is_fresh(const struct symptom *symptom, struct symptom_moment moment)
{
    return atomic_load(&symptom->run) > 0 && atomic_load(&symptom->reloads) == moment.reloads &&
           moment.now_ms - atomic_load(&symptom->at_ms) < SYMPTOM_LASTS_MS;
}

/* Another worker may have noted a failure since `moment` was taken. */
static uint64_t successes_since(const struct symptom *symptom, struct symptom_moment moment)
{
    uint64_t before = atomic_load(&symptom->successes);

    return moment.successes > before ? moment.successes - before : 0;
}

void symptom_note(struct symptom *symptom, struct symptom_moment moment)
{
    bool goes_on = is_fresh(symptom, moment);
    uint64_t gap = goes_on ? successes_since(symptom, moment) : 0;

    if (!goes_on || gap > atomic_load(&symptom->longest_gap))
        atomic_store(&symptom->longest_gap, gap);
    atomic_store(&symptom->at_ms, moment.now_ms);
    atomic_store(&symptom->reloads, moment.reloads);
    atomic_store(&symptom->successes, moment.successes);
    atomic_store(&symptom->run, goes_on && gap == 0 ? atomic_load(&symptom->run) + 1 : 1);
}

bool symptom_persists(const struct symptom *symptom, struct symptom_moment moment)
{
    return is_fresh(symptom, moment) &&
           successes_since(symptom, moment) <= 2 * atomic_load(&symptom->longest_gap);
}

bool symptom_is_total(const struct symptom *symptom, struct symptom_moment moment)
{
    uint64_t longest_gap = atomic_load(&symptom->longest_gap);

    return is_fresh(symptom, moment) && successes_since(symptom, moment) == 0 &&
           atomic_load(&symptom->run) > MIN(2 * longest_gap, MAX_CHANCE_RUN);
}
