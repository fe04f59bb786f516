/* The problems that a check has found, each with its remedy. */
#pragma once

#include <stddef.h>

#include "base/problem.h"
#include "cli/key_values.h"

enum { FINDINGS_MAX = 64 };

struct finding {
    const char *name; /* borrowed. For scripts, so it never changes */
    struct problem what;
    struct problem remedy; /* whole sentences */
};

/* A zeroed one is empty. */
struct findings {
    struct finding list[FINDINGS_MAX];
    size_t count;
};

/* Returns the place for what is wrong. In a list that is full, it replaces the last finding. */
struct problem *findings_add(struct findings *findings, const char *name, const char *remedy, ...)
    PRINTF_LIKE(3, 4);

/* Adds those of `more` whose names `findings` did not have, so that nothing is told twice. */
void findings_merge(struct findings *findings, const struct findings *more);

/* Prints the findings after all the other values of a command. */
void findings_print(const struct findings *findings, struct key_values *values);
