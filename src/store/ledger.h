/*
 * Figures as text: the ledger, which keeps those of reclaimed logs, and a snapshot, which has those
 * of a whole site. Every later release must read these formats.
 *
 * Format 2 starts with the line "usagelog-ledger 2". These lines follow, in this order. One that is
 * shown with no values has one number.
 *
 *   batch                   The last round of reclaim that it includes.
 *   site                    A number by which --add tells sites apart.
 *   logs                    Logs reclaimed.
 *   malformed_lines         Their malformed lines, apart from those kept as a `total`.
 *   unfinished_lines        Their lines with no line end.
 *   sessions                The logs with a valid line.
 *   sessions_followed       Those in `reach` and `step`.
 *   sessions_unordered      Those with a summary among their openings of views.
 *   sessions_active_1 to sessions_active_5, and sessions_active_more
 *                           Sessions by the number of days on which they were active.
 *   sessions_followed_engagement
 *                           Those in `engagement`.
 *   sessions_compacted      Those with any summary.
 *   visitors                All visitors.
 *   visitors_returned       Those active on two days or more.
 *   visitors_unlinked       Sessions that count as a visitor each.
 *   total EVENTS LINES EVENT FIELD=VALUE...
 *                           One combination, with its fields in the order of their names.
 *   reach OPENINGS SESSIONS VIEW
 *                           How often a view was opened, and in how many sessions.
 *   step TIMES SESSIONS FROM TO
 *                           One view opened next after another. "*" is the start or end of a log,
 *                           or a summary.
 *   engagement TIMES SESSIONS VIEW
 *                           As `reach`, for engagements.
 *   funnel SESSIONS SESSIONS STEP DEFINITION
 *                           Sessions that passed a step. Step 0 is all that were read with this
 *                           definition.
 *   day_visitors DATE...    New visitors; active ones, and those of them first seen in the week and
 *                           in the month; the same three for engaged ones.
 *   day_totals DATE..., day_funnels DATE...
 *                           That day's part of each `total` line, or `funnel` line, in order. The
 *                           rest of a total is undated.
 *   cohort_active DATE..., cohort_engaged DATE...
 *                           Of that week's new visitors, those seen again 1 to 26 weeks later.
 *   crc32                   Of all the lines before it, as zlib computes it, in hex.
 *
 * After a date, -N stands for N zeros, and zeros at the end are left out.
 *
 * A snapshot starts with "usagelog-snapshot 2", and has `live_logs` in place of `batch`.
 *
 * Format 1 has no `site`, no numbers after `sessions_active_more`, and only `total`, `reach` and
 * `step` lines. Its rescued form is a file that ends in a NUL, "usagelog-ledger-zlib", a space, and
 * that text through zlib and base64.
 */
#pragma once

#include "base/problem.h"
#include "figures/figures.h"

enum { LEDGER_VERSION = 2, LEDGER_MAX_BYTES = 1024 * 1024 * 1024 };

enum ledger_kind {
    LEDGER_OF_ROOT,
    LEDGER_SNAPSHOT,
};

/* A zeroed one is the empty ledger of a root. */
struct ledger {
    enum ledger_kind kind;
    uint64_t version;   /* of the text that it was read from or saved as; 0 if there is none */
    uint64_t site;      /* tells sites apart, and says nothing about one; 0 in format 1 */
    uint64_t batch;     /* of a root: the last batch of taken logs in it (store/taken.h) */
    uint64_t live_logs; /* of a snapshot: how many of its logs were not reclaimed yet */
    struct figures figures;
    bool is_outdated;    /* the text had an earlier format */
    bool left_out_parts; /* it had parts that were not asked for */
};

/* The caller frees the text's data, which is NULL if memory has run out. */
MUST_CHECK struct text ledger_format(const struct ledger *ledger);

/*
 * Fills a ledger that is zeroed but for its `kind`, and is to be freed either way. It leaves out
 * all but the `parts` (enum figures_part). The problem quotes nothing of `text`.
 */
MUST_CHECK bool ledger_parse(struct ledger *ledger, struct text text, unsigned parts,
                             struct problem *problem);

/* Leaves a zeroed ledger. */
void ledger_free(struct ledger *ledger);
