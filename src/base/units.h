/* A whole number and its unit, such as 7d or 64K, as options and settings write them. */
#pragma once

#include "base/buffer.h"

/* A list of these goes from the smallest to the largest, and ends with a zeroed one. */
struct unit {
    const char *suffix;
    uint64_t factor;
};

/* s, m, h, d and w, in seconds. */
extern const struct unit units_of_time[];

/* Spaces and letter case do not matter, and 0 needs no unit. False if 64 bits cannot hold it. */
MUST_CHECK bool units_parse(struct text text, const struct unit *units, uint64_t *value);

/* Writes the value in the largest unit that divides it, and 0 with no unit. */
void units_format(struct buffer *buffer, const struct unit *units, uint64_t value);
