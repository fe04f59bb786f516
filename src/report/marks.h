/* The dates that a report draws on its charts, such as releases, and the file that lists them. */
#pragma once

#include <jansson.h>

#include "base/problem.h"
#include "report/mark_line.h"

enum { MARKS_MAX_BYTES = 256 * 1024 };

/* Gives a new array of {date, label} in the order of the dates, or NULL and the line at fault. */
MUST_CHECK json_t *marks_parse(struct text text, enum mark_syntax syntax, struct problem *problem);

/*
 * As marks_parse, for a file, whose name gives its syntax. Warns if it has no mark. A problem names
 * the file, and has the exit status.
 */
MUST_CHECK json_t *marks_read(const char *path, struct problem *problem);

/* Gives one warning for all the marks that lie outside the days from `first` to `last`. */
void marks_warn_outside(const json_t *marks, int first, int last);
