/* Writes text, numbers and times into the HTML of the visitor's page, in everyday English. */
#pragma once

#include <stdio.h>
#include <time.h>

#include "base/text.h"

/* Escapes the text. Everything from a log, the schema or a setting must go through here. */
void words_put_text(FILE *out, struct text text);

/* A name from the schema, with spaces for its underscores: too_large becomes "too large". */
void words_put_name(FILE *out, struct text name);

/* Such as "1,200". */
void words_put_number(FILE *out, uint64_t number);

/* Such as "1 day" or "1,200 entries". */
void words_put_amount(FILE *out, uint64_t number, const char *one, const char *many);

/*
 * In days, hours or minutes, whichever is the largest that fits. Round up where the page promises
 * that something happens within that time.
 */
void words_put_duration(FILE *out, uint64_t seconds, bool rounds_up);

/* Such as "3 hours ago", which the reader can understand in any time zone. */
void words_put_age(FILE *out, time_t time, time_t now);

/* Such as "25 September 2026". */
void words_put_date(FILE *out, int day);
