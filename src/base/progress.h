/* One line of progress on standard error, if that is a terminal. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Set `activity`, such as "Reading logs", and leave the rest zero. */
struct progress {
    const char *activity;
    int64_t next_ms;
    int shown_columns;
};

/* Both do nothing if `progress` is NULL. Clear the line before printing anything else. */
void progress_show(struct progress *progress, size_t done, size_t total);
void progress_clear(struct progress *progress);
