/*
 * One line of a marks file. Its mark is its first date. The label is the rest of the line, less a
 * time of day after the date, the separators beside the date, and quotes around the label's parts.
 */
#pragma once

#include "base/buffer.h"

enum mark_syntax { MARK_PLAIN, MARK_MARKDOWN };

enum { MARK_MAX_LABEL_BYTES = 200 };

/* Gives the line's day and adds its label to the buffer, or gives DATE_NONE. */
int mark_line_read(struct text line, enum mark_syntax syntax, struct buffer *label);

/* True also for a mistyped date such as 2026-3-2, so that its line gets an error. */
bool mark_line_resembles_date(struct text line);
