/*
 * Parses the arguments of options. Each function leaves `value` alone if `argument` is NULL. If the
 * argument is not valid, it prints what `option` expects and returns false.
 */
#pragma once

#include "base/text.h"

MUST_CHECK bool parse_option_count(const char *option, const char *argument, uint64_t *value);
MUST_CHECK bool parse_option_positive(const char *option, const char *argument, uint64_t *value);

/* YYYY-MM-DD, or so many d or w before today, as a day of base/date.h. */
MUST_CHECK bool parse_option_date(const char *option, const char *argument, int *value);

/* The index of a word among `choices`, such as "day|week", in any case. */
MUST_CHECK bool parse_option_choice(const char *option, const char *argument, const char *choices,
                                    size_t *value);

/* With s, m, h, d or w. */
MUST_CHECK bool parse_option_seconds(const char *option, const char *argument, uint64_t *value);

/* Perhaps with K, M or G, or KiB, MiB or GiB. */
MUST_CHECK bool parse_option_bytes(const char *option, const char *argument, uint64_t *value);
