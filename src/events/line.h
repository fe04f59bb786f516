/* Writes an event as a line of a log. */
#pragma once

#include <time.h>

#include "base/buffer.h"
#include "events/event.h"

enum { LINE_MAX_BYTES = 4096 };

/* What the lines of one batch share. */
struct line_stamp {
    time_t second;
    char time[sizeof "2026-12-25T09:30:00Z"];
    char run_id[sizeof "3fa9c21e"];
};

/* Draws a new run_id. Set the time before the first line. */
void line_stamp_init(struct line_stamp *stamp);

/* Costs nothing while the second stays the same. */
void line_stamp_set_time(struct line_stamp *stamp, time_t now);

/* Adds the line of a finished event, with its line end. */
void line_write(struct buffer *lines, const struct line_stamp *stamp, const struct event *event);

/* Adds a summary that stands for `count` events. Each of `pairs` is FIELD=VALUE, or empty. */
void line_write_summary(struct buffer *lines, struct text time, struct text event,
                        const struct text pairs[SCHEMA_MAX_FIELDS], uint64_t count);
