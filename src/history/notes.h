/* What a reader of a history should be told, so as not to misread it. */
#pragma once

#include "history/history.h"

/* The tables of `usagelog history`. */
enum history_topic {
    HISTORY_EVENTS,
    HISTORY_VISITORS,
    HISTORY_COHORTS,
    HISTORY_FUNNELS,
    HISTORY_TOPIC_COUNT,
};

#define HISTORY_RETURNS_NOTE                                                                       \
    "Returns are a lower bound: whoever comes back without their cookie is a new visitor."

enum { HISTORY_MAX_NOTES = FUNNEL_MAX_COUNT + 5 };

struct history_note {
    unsigned topics; /* a bit for each that it bears on */
    char text[256];  /* whole sentences, which need no escaping in JSON or HTML */
};

struct history_notes {
    struct history_note notes[HISTORY_MAX_NOTES];
    size_t count;
};

void history_find_notes(struct history_notes *notes, const struct history *history);

/* How many sessions a funnel lacks, as they were reclaimed before it was added or edited. */
uint64_t history_funnel_missed_sessions(const struct tally *tally, const struct funnel *funnel);
