/*
 * Follows each visit of a log through all the funnels of its rules at once. Combinations are known
 * by their index, in the order in which they were learned. A function that returns a bool is false
 * if memory has run out.
 */
#pragma once

#include "figures/figures.h"
#include "figures/rules.h"

enum {
    FUNNELS_COLUMNS = RULES_MAX_FUNNELS * FUNNEL_MAX_STEPS,
    FUNNELS_WORDS = FUNNELS_COLUMNS / 64,
};

/* A set of steps has a bit for each column of TIMELINE_FUNNELS, and takes `word_count` words. */
struct funnels {
    const struct rules *rules;
    size_t word_count;
    uint64_t *passed_by; /* for each combination, the set of steps that it passes */
    size_t length, capacity;
    uint64_t awaited[FUNNELS_WORDS];  /* the step that this visit is to pass next in each funnel */
    uint64_t visits[FUNNELS_COLUMNS]; /* that have passed each step on this day */
};

void funnels_init(struct funnels *funnels, const struct rules *rules);
MUST_CHECK bool funnels_learn(struct funnels *funnels, struct text combination);

void funnels_begin_visit(struct funnels *funnels);

/* Only for funnels_add_event. It counts the `steps` in one word of a set as passed. */
void funnels_pass(struct funnels *funnels, size_t word, uint64_t steps);

static inline void funnels_add_event(struct funnels *funnels, uint32_t combination)
{
    for (size_t i = 0; i < funnels->word_count; i++) {
        uint64_t steps =
            funnels->passed_by[combination * funnels->word_count + i] & funnels->awaited[i];
        if (steps)
            funnels_pass(funnels, i, steps);
    }
}

/* Moves the day's counts into the figures, or drops them if it is DATE_NONE. */
MUST_CHECK bool funnels_end_day(struct funnels *funnels, int day, struct figures *figures);

void funnels_free(struct funnels *funnels);
