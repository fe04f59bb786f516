#include "tally/passage.h"

#include <stdlib.h>

#define FIRST_STEPS UINT64_C(0x0101010101010101)

enum { FUNNELS_PER_WORD = 64 / FUNNEL_MAX_STEPS };

_Static_assert(FUNNEL_MAX_STEPS == 8, "a funnel has a byte");

static uint64_t bit_of(size_t funnel, size_t step)
{
    return UINT64_C(1) << (funnel % FUNNELS_PER_WORD * FUNNEL_MAX_STEPS + step);
}

struct step_set passage_steps_of(const struct schema *schema, const struct event *event)
{
    struct step_set steps = {0};

    for (size_t funnel = 0; funnel < schema->funnel_count; funnel++)
        for (size_t step = 0; step < schema->funnels[funnel].step_count; step++)
            if (funnel_step_matches(&schema->funnels[funnel].steps[step], event))
                steps.words[funnel / FUNNELS_PER_WORD] |= bit_of(funnel, step);
    return steps;
}

void passage_start(struct passage *passage, const struct schema *schema)
{
    *passage = (struct passage){
        .schema = schema,
        .word_count = (schema->funnel_count + FUNNELS_PER_WORD - 1) / FUNNELS_PER_WORD,
    };
    for (size_t i = 0; i < PASSAGE_WORDS; i++)
        passage->next.words[i] = FIRST_STEPS;
}

void passage_advance(struct passage *passage, size_t word, uint64_t steps, int day)
{
    passage->passed.words[word] |= steps;
    passage->next.words[word] &= ~steps;
    passage->next.words[word] |= steps << 1 & ~FIRST_STEPS;
    for (size_t i = 0; i < FUNNELS_PER_WORD; i++)
        if (steps & bit_of(i, 0))
            passage->first_days[word * FUNNELS_PER_WORD + i] = day;
}

static bool count_step(struct figures *figures, const struct funnel *funnel, size_t step, int day)
{
    struct counters *table = &figures->tables[TABLE_FUNNELS];
    char *key = funnel_step_key(funnel, step);
    const struct counter *counter =
        key ? counters_add(table, text_from(key), (struct amount){.count = 1, .sessions = 1})
            : NULL;

    free(key);
    return counter && (day == DATE_NONE ||
                       timeline_add(&figures->timelines[TIMELINE_FUNNELS], day,
                                    &(struct cell){(uint32_t)(counter - table->entries), 1}, 1));
}

bool passage_finish(const struct passage *passage, struct figures *figures)
{
    for (size_t i = 0; i < passage->schema->funnel_count; i++) {
        const struct funnel *funnel = &passage->schema->funnels[i];
        if (!count_step(figures, funnel, 0, DATE_NONE))
            return false;
        for (size_t step = 0; step < funnel->step_count; step++)
            if (passage->passed.words[i / FUNNELS_PER_WORD] & bit_of(i, step) &&
                !count_step(figures, funnel, step + 1, passage->first_days[i]))
                return false;
    }
    return true;
}
