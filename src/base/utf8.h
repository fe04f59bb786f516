/* UTF-8, and whitespace as Python sees it, for values that Flask reads too. */
#pragma once

#include "base/text.h"

/* The length of the well-formed character that starts `text`, or 0. */
size_t utf8_decode(struct text text, uint32_t *character);

/* The length of the whitespace character (str.isspace) that starts `text`, or 0. */
size_t utf8_space_length(struct text text);

/* Removes whitespace from both ends, as str.strip does. */
struct text utf8_trim(struct text text);

/* Replaces each byte that is not valid UTF-8 with '?', so that a path can go into JSON. */
void utf8_mend(char *text);
