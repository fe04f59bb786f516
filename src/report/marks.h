/* The dates that a report draws on its charts, such as releases. */
#pragma once

#include <jansson.h>

#include "base/problem.h"
#include "base/text.h"

enum { MARKS_MAX_BYTES = 256 * 1024, MARKS_MAX_LABEL_BYTES = 200 };

/*
 * Reads lines of "DATE label", and skips those that are blank or start with '#'. Gives a new array
 * of {date, label} in the order of the dates, or NULL and a problem that names the line.
 */
MUST_CHECK json_t *marks_parse(struct text text, struct problem *problem);
