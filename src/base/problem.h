/* Why something failed, as one line for a person. The caller decides whether to print it. */
#pragma once

#include <stdbool.h>
#include <sysexits.h>

#include "base/macros.h"

struct problem {
    char text[768];
    int status; /* the sysexits code that fits it: EX_IOERR, unless FAIL_AS gave another */
};

/* Cuts what does not fit. */
void problem_set(struct problem *problem, const char *format, ...) PRINTF_LIKE(2, 3);

/* Puts a place, such as a file's name, and ": " before the text. */
void problem_locate(struct problem *problem, const char *format, ...) PRINTF_LIKE(2, 3);

/* For `return FAIL(problem, "...")`: sets the problem and is false. */
#define FAIL(problem, ...) (problem_set(problem, __VA_ARGS__), false)
#define FAIL_AS(problem, status_, ...)                                                             \
    (problem_set(problem, __VA_ARGS__), (problem)->status = (status_), false)
