/*
 * The launch event of a local pool, app_start. It is the only event whose name is in the pool's
 * code.
 */
#pragma once

#include "config/settings.h"
#include "events/line.h"

enum app_start_result {
    APP_START_OK,
    APP_START_UNDECLARED, /* the schema has no such event */
    APP_START_MISMATCH,   /* the schema's event wants a field or value that we cannot give */
    APP_START_BAD_SETTING,
};

/* Adds the event's line. With the last two results there is a problem instead. */
MUST_CHECK enum app_start_result app_start_write(struct buffer *line,
                                                 const struct line_stamp *stamp,
                                                 const struct settings *settings,
                                                 const struct schema *schema,
                                                 struct problem *problem);
