/*
 * What is kept of logs that are gone, and its text. docs/retention.md gives the format, which every
 * later release must read. A scan adds up live logs in the same struct.
 */
#pragma once

#include "base/buffer.h"
#include "base/counters.h"
#include "base/problem.h"
#include "events/schema.h"

enum {
    LEDGER_VERSION = 1,
    LEDGER_DAY_CLASSES = 6,
    LEDGER_MAX_UNKNOWN = 1000, /* combinations that the schema does not have */
};

/* In a step, where a session was before its first view and after its last. No value is like it. */
#define LEDGER_OUTSIDE "*"

/* A session is a log with at least one valid line. */
struct session_counts {
    uint64_t all;
    uint64_t followed;  /* read while the schema declared the report's views */
    uint64_t unordered; /* with a summary among their openings of views */
    uint64_t active_days[LEDGER_DAY_CLASSES]; /* on 1, 2, ... days; the last is "or more" */
};

/* A zeroed ledger is empty. */
struct ledger {
    uint64_t batch; /* the last batch of taken logs that it includes: see store/taken.h */
    uint64_t logs;
    uint64_t malformed_lines;  /* but for those in `totals` */
    uint64_t unfinished_lines; /* last lines that never got their line end */
    struct session_counts sessions;
    struct counters totals; /* by combination (events/entry.h): events, and lines */
    struct counters reach;  /* by view: openings, and sessions */
    struct counters steps;  /* by "FROM TO": transitions, and sessions */
};

/* The view with this index or, for the index after the last, LEDGER_OUTSIDE. */
struct text ledger_place_name(const struct schema_field *views, size_t index);

void ledger_write_step_key(struct buffer *key, struct text from, struct text to);

/* Adds all but `batch`. False if a table is full or memory has run out. */
MUST_CHECK bool ledger_merge(struct ledger *ledger, const struct ledger *more);

/* Sorts the tables. The caller frees the text's data, which is NULL if memory has run out. */
MUST_CHECK struct text ledger_format(struct ledger *ledger);

/* Fills an empty ledger, which is to be freed either way. The problem quotes nothing of `text`. */
MUST_CHECK bool ledger_parse(struct ledger *ledger, struct text text, struct problem *problem);

void ledger_free(struct ledger *ledger);
