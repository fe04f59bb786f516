/* The digest: the last period beside the one before it, short enough for a mail or a chat. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "history/history.h"

enum digest_format { DIGEST_TEXT, DIGEST_MARKDOWN };

/*
 * Prints at most 30 lines, or one that says why there is no period. `marks` are from marks_parse,
 * or NULL. False if memory has run out.
 */
MUST_CHECK bool digest_print(FILE *stream, const struct history *history, const json_t *marks,
                             enum digest_format format);

/* Whether a text is a digest that has a period. */
bool digest_has_figures(struct text text);
