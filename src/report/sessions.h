/* The figures that come from following sessions: return, reach and steps, less what is withheld. */
#pragma once

#include <jansson.h>

#include "tally/tally.h"

/* A new reference, or NULL if memory ran out. */
MUST_CHECK json_t *sessions_describe(const struct tally *tally, uint64_t min_sessions,
                                     bool with_reach);

/* Whether it withholds the sessions of one day, which the visitors who came back would give. */
bool sessions_withholds_one_day(const struct tally *tally, uint64_t min_sessions);
