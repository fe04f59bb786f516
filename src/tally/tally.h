/* One reading of a root, and of any other sites, in the terms of today's schema. */
#pragma once

#include "config/settings.h"
#include "events/funnel.h"
#include "tally/scan.h"

struct tally_total {
    struct event event; /* its values are in the order of the type's fields */
    uint64_t count;
};

/* What is wanted besides the totals of the settings' root. */
struct tally_wants {
    unsigned parts;     /* enum figures_part; USAGE_HISTORY=false takes the dates out */
    bool keeps_unknown; /* combinations outside the schema stay in the figures, as in a ledger */
    const char *const *added; /* the paths of other roots and of snapshots */
    size_t added_count;
    struct progress *progress; /* may be NULL */
};

struct tally {
    const struct schema *schema;
    /* Those that are not 0: by event in the schema's order, then by the text of the values. */
    struct tally_total *totals;
    size_t total_count;
    /* For each entry of TABLE_TOTALS its index in `totals`, or ROW_NO_COLUMN. */
    uint32_t *total_of_entry;

    bool root_missing;     /* hosted, that is a volume left unmounted */
    bool is_own;           /* a local install's alone, and so its owner's own data */
    bool has_dates;        /* FIGURES_DATES were wanted, and the settings allow them */
    bool refused_addition; /* the problem is about an added site, which it names */
    /* The path of a hosted root that has no log, live or reclaimed; or NULL. */
    const char *bare_root;
    uint64_t site;             /* the mark of the settings' root */
    struct scan_coverage live; /* of the logs that hold a slot */
    uint64_t reclaimed_logs;
    uint64_t malformed_lines; /* of reclaimed logs too */
    /* Logs that could not be read, and so are in no figure. At least 1 if tally_read failed. */
    uint64_t scan_errors;

    struct figures figures; /* the functions below read its tables */
};

/*
 * False if anything could not be read, a missing hosted root included. If that was only some logs,
 * the figures are of all the rest; otherwise the tally is empty but for its flags and
 * `scan_errors`. The problem holds no ID and no path of the root. The tally is to be freed in every
 * case, before the schema. `wants` is NULL for just the totals.
 */
MUST_CHECK bool tally_read(struct tally *tally, const struct settings *settings,
                           const struct schema *schema, const struct tally_wants *wants,
                           struct problem *problem);

/* NULL if the event has never happened. */
const struct tally_total *tally_find(const struct tally *tally, const struct event *event);

/* Never more than the visitors, even if the log of someone's first day was deleted by hand. */
uint64_t tally_returned_visitors(const struct tally *tally);

/* The number of sessions that opened a view, or engaged with it, in a summary or not. */
uint64_t tally_reach(const struct tally *tally, struct text view);
uint64_t tally_engaged_reach(const struct tally *tally, struct text view);

/*
 * How often one view was the next to be opened after another, or after itself, and in how many
 * sessions. FIGURES_OUTSIDE comes before a log's first opening and after its last, and on both
 * sides of a summary of some.
 */
struct amount tally_step(const struct tally *tally, struct text from, struct text to);

void tally_free(struct tally *tally);
