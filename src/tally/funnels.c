#include "tally/funnels.h"

#include "base/array.h"
#include "events/pattern.h"

#define FIRST_STEPS UINT64_C(0x0101010101010101)

enum { FUNNELS_PER_WORD = 64 / FUNNEL_MAX_STEPS };

_Static_assert(FUNNEL_MAX_STEPS == 8, "a funnel has a byte");

void funnels_init(struct funnels *funnels, const struct rules *rules)
{
    *funnels = (struct funnels){
        .rules = rules,
        .word_count = (rules->funnel_count + FUNNELS_PER_WORD - 1) / FUNNELS_PER_WORD,
    };
}

bool funnels_learn(struct funnels *funnels, struct text combination)
{
    size_t set_bytes = funnels->word_count * sizeof(uint64_t);

    if (set_bytes == 0)
        return true;
    uint64_t *sets =
        array_make_room(funnels->passed_by, funnels->length, &funnels->capacity, set_bytes);
    if (!sets)
        return false;
    funnels->passed_by = sets;
    uint64_t *set = memset(&sets[funnels->length++ * funnels->word_count], 0, set_bytes);
    for (size_t i = 0; i < funnels->rules->funnel_count; i++) {
        uint64_t steps = pattern_steps_passed(funnels->rules->funnels[i], combination);
        set[i / FUNNELS_PER_WORD] |= steps << i % FUNNELS_PER_WORD * FUNNEL_MAX_STEPS;
    }
    return true;
}

void funnels_begin_visit(struct funnels *funnels)
{
    for (size_t i = 0; i < funnels->word_count; i++)
        funnels->awaited[i] = FIRST_STEPS;
}

void funnels_pass(struct funnels *funnels, size_t word, uint64_t steps)
{
    funnels->awaited[word] = (funnels->awaited[word] & ~steps) | (steps << 1 & ~FIRST_STEPS);
    for (; steps; steps &= steps - 1)
        funnels->visits[word * 64 + (size_t)__builtin_ctzll(steps)]++;
}

bool funnels_end_day(struct funnels *funnels, int day, struct figures *figures)
{
    struct cell cells[FUNNELS_COLUMNS];
    size_t count = 0;

    for (uint32_t i = 0; i < funnels->word_count * 64; i++) {
        if (funnels->visits[i] > 0)
            cells[count++] = (struct cell){i, funnels->visits[i]};
        funnels->visits[i] = 0;
    }
    return day == DATE_NONE ||
           timeline_add(&figures->timelines[TIMELINE_FUNNELS], day, cells, count);
}

void funnels_free(struct funnels *funnels)
{
    free(funnels->passed_by);
    *funnels = (struct funnels){0};
}
