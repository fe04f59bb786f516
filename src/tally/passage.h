/* Follows one session through all of a schema's funnels at once. */
#pragma once

#include "events/funnel.h"
#include "figures/figures.h"

enum { PASSAGE_WORDS = FUNNEL_MAX_COUNT * FUNNEL_MAX_STEPS / 64 };

/* A set of steps. Each funnel has a byte, whose lowest bit is its first step. */
struct step_set {
    uint64_t words[PASSAGE_WORDS];
};

struct passage {
    const struct schema *schema;
    size_t word_count;    /* those that the schema's funnels use */
    struct step_set next; /* the step that each funnel is waiting for */
    struct step_set passed;
    int first_days[FUNNEL_MAX_COUNT];
};

/* The steps that an event would pass. */
struct step_set passage_steps_of(const struct schema *schema, const struct event *event);

/* For each log: start, add each event in order, and finish. */
void passage_start(struct passage *passage, const struct schema *schema);

/* For passage_add: passes `steps`, of one word. */
void passage_advance(struct passage *passage, size_t word, uint64_t steps, int day);

static inline void passage_add(struct passage *passage, const struct step_set *steps, int day)
{
    for (size_t i = 0; i < passage->word_count; i++)
        if (steps->words[i] & passage->next.words[i])
            passage_advance(passage, i, steps->words[i] & passage->next.words[i], day);
}

/* Puts the steps passed into the log's figures. False if memory has run out. */
MUST_CHECK bool passage_finish(const struct passage *passage, struct figures *figures);
