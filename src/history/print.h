/* The formats of `usagelog history`. Write errors are left on the stream. */
#pragma once

#include <stdio.h>

#include "history/history.h"

/* JSON has every topic and note, the table its topic's notes, and CSV none. */
void history_print_json(FILE *stream, const struct history *history, enum history_topic topic);
void history_print_table(FILE *stream, const struct history *history, enum history_topic topic);
void history_print_csv(FILE *stream, const struct history *history, enum history_topic topic);
