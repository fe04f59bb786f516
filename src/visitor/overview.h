/*
 * What a visitor is shown of their log: its totals and its last lines, in a bounded amount of
 * memory. Reading does not use the schema, so a thread can do it while a reload replaces the
 * schema.
 */
#pragma once

#include <sys/types.h>

#include "base/text.h"

enum {
    OVERVIEW_LATEST_LINES = 12,
    OVERVIEW_LINE_BYTES = 512,
    OVERVIEW_MAX_COMBINATIONS = 512,
};

struct overview_line {
    char text[OVERVIEW_LINE_BYTES];
    size_t length;
    bool is_cut;
};

/* A zeroed overview stands for a visitor who has no log. */
struct overview {
    struct counters *totals; /* by combination; NULL if no log has been read */
    uint64_t other_lines;    /* malformed, or of a combination that there was no room for */
    uint64_t lines;          /* all but blank ones */
    uint64_t entries;        /* like `lines`, but a compacted line counts as all its events */
    int first_day;           /* or DATE_NONE */
    struct overview_line latest[OVERVIEW_LATEST_LINES]; /* a ring */
};

/* Reads the first `size` bytes of `fd` into a zeroed overview. Returns 0 or an errno value. */
MUST_CHECK int overview_read(struct overview *overview, int fd, off_t size);

/* The last line for an `age` of 0, the one before it for 1, and so on. NULL past those kept. */
const struct overview_line *overview_latest(const struct overview *overview, size_t age);

void overview_free(struct overview *overview);
