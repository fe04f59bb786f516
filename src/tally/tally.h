/*
 * One reading of a root: its live logs and its ledger together, in the terms of a schema. It
 * writes nothing, and is exact while logs are being written, compacted and reclaimed.
 */
#pragma once

#include "config/settings.h"
#include "events/event.h"
#include "tally/scan.h"

struct tally_total {
    struct event event; /* its values are in the order of the type's fields */
    uint64_t count;
};

struct tally_step {
    uint64_t transitions;
    uint64_t sessions; /* in which it happened at least once */
};

struct tally {
    const struct schema *schema;
    /* Those that are not 0: by event in the schema's order, then by the text of the values. */
    struct tally_total *totals;
    size_t total_count;

    bool root_missing;         /* hosted, that is a volume left unmounted */
    struct scan_coverage live; /* of the logs that hold a slot */
    uint64_t reclaimed_logs;
    uint64_t malformed_lines; /* of reclaimed logs too */
    /* Logs that could not be read, and so are in no figure. At least 1 if tally_read failed. */
    uint64_t scan_errors;

    struct ledger sums; /* `sessions` is for everyone; the functions below read the rest */
};

enum tally_result {
    TALLY_OK,         /* with a missing root too, which gives an empty tally */
    TALLY_PARTIAL,    /* some logs could not be read; the figures are of all the rest */
    TALLY_BAD_LEDGER, /* damaged, unreadable or of a newer format */
    TALLY_BUSY,       /* the ledger's lock stayed taken */
    TALLY_FAILED,     /* the root could not be read, or memory ran out */
};

/*
 * Unless the result is TALLY_OK there is a problem, which holds no path and no ID. The last three
 * results leave the tally empty but for `scan_errors`. It is to be freed in every case, before
 * the schema. `progress` may be NULL.
 */
MUST_CHECK enum tally_result tally_read(struct tally *tally, const struct settings *settings,
                                        const struct schema *schema, struct progress *progress,
                                        struct problem *problem);

/* The number of sessions that opened a view, in a summary or not. */
uint64_t tally_reach(const struct tally *tally, struct text view);

/*
 * How often one view was the next to be opened after another, or after itself. LEDGER_OUTSIDE
 * comes before a log's first opening and after its last, and on both sides of a summary of some.
 */
struct tally_step tally_step(const struct tally *tally, struct text from, struct text to);

void tally_free(struct tally *tally);
