/*
 * Figures as text: the ledger, which keeps those of reclaimed logs, and a snapshot, which has those
 * of a whole site. Every later release must read these formats.
 *
 * Format 3 starts with the line "usagelog-ledger 3". These lines follow, in this order. One that is
 * shown with no values has one number.
 *
 *   batch                   The last round of reclaim that it includes.
 *   site                    A number by which --add tells sites apart.
 *   day_refused DATE...     The batches that the pool refused on that day.
 *
 * Then come the sections (figures/section.h), starting with the most recently used. Each has:
 *
 *   rule ...                The rules that its logs were counted by, as in figures/rules.h.
 *   logs                    Logs reclaimed.
 *   malformed_lines         Their malformed lines, apart from those kept as a `total`.
 *   unfinished_lines        Their lines with no line end.
 *   sessions                The logs with a well-formed line.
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
 *   event VISITS 0 EVENT    An event, whatever its fields.
 *   overlap VISITS 0 COMBINATION|COMBINATION...
 *                           Visits that had exactly these spellings (figures/spelling.h).
 *   alias DAYS 0 OLD|NEW    What the schema renamed a combination or an event to.
 *   funnel SESSIONS SESSIONS STEP DEFINITION
 *                           From format 2: sessions that passed a step. Step 0 is all that were
 *                           read with this definition.
 *   reach OPENINGS SESSIONS VIEW
 *                           How often a view was opened, and in how many sessions.
 *   step TIMES SESSIONS FROM TO
 *                           One view opened next after another. "*" is the start or end of a visit,
 *                           or a summary.
 *   engagement TIMES SESSIONS VIEW
 *                           As `reach`, for engagements. In these three, a key may be a list with
 *                           "|", as figures/figures.h tells.
 *   day_visitors DATE...    New visitors; active ones, and those of them first seen in the week and
 *                           in the month; the same three for engaged ones; and those who are on
 *                           their second active day.
 *   day_visits DATE...      Visits, those that were cut short, and logs with a summary.
 *   day_totals DATE..., day_combinations DATE...
 *                           For each `total` line in order, that day's events, and the visits that
 *                           had one. The rest of a total is undated.
 *   day_events DATE..., day_overlaps DATE..., day_funnels DATE...
 *                           That day's part of each `event`, `overlap` or `funnel` line, in order.
 *   day_steps DATE...       Eight numbers for each `rule funnel` line: the visits that passed each
 *                           of its steps.
 *   cohort_active DATE..., cohort_engaged DATE...
 *                           Of that week's new visitors, those seen again 1 to 26 weeks later.
 *
 * The last line is `crc32`, of all the lines before it, as zlib computes it, in hex.
 *
 * After a date, -N stands for N zeros, and zeros at the end are left out.
 *
 * A snapshot starts with "usagelog-snapshot 3". In place of `batch` it has `live_logs`, and then
 * `taken_day`, which counts from 1970-01-01.
 *
 * Format 2 has no `taken_day` and no `day_refused`. It has one section with no `rule` line, which
 * is read as `rule by_log`, and nothing on visits.
 *
 * Format 1 also has no `site`, no numbers after `sessions_active_more`, and only `total`, `reach`
 * and `step` lines. Its rescued form is a file that ends in a NUL, "usagelog-ledger-zlib", a space,
 * and that text through zlib and base64.
 */
#pragma once

#include <stdio.h>

#include "base/problem.h"
#include "figures/section.h"

enum { LEDGER_VERSION = 3, LEDGER_MAX_BYTES = 1024 * 1024 * 1024 };

enum ledger_kind {
    LEDGER_OF_ROOT,
    LEDGER_SNAPSHOT,
};

/* A zeroed one is the empty ledger of a root. */
struct ledger {
    enum ledger_kind kind;
    uint64_t version;   /* of the text that it was read from or saved as; 0 if there is none */
    uint64_t site;      /* tells sites apart, and says nothing about one; 0 in format 1 */
    uint64_t round;     /* of a root: the last round of taken logs in it (store/taken.h) */
    uint64_t live_logs; /* of a snapshot: how many of its logs were not reclaimed yet */
    uint64_t taken_day; /* of a snapshot: it has all the events of earlier days; 0 in format 2 */
    struct timeline refused; /* the batches that were refused, in column 0 */
    struct sections sections;
    bool left_out_parts; /* the text had parts that were not asked for */
};

/* The caller frees the text's data, which is NULL if memory has run out. */
MUST_CHECK struct text ledger_format(const struct ledger *ledger);

/*
 * Reads into a ledger that is zeroed except for its `kind`. Free the ledger whatever the result.
 * Only the `parts` (enum figures_part) are kept. If the stream is not a ledger, only its first line
 * is read. The problem never quotes the stream.
 */
MUST_CHECK bool ledger_read(struct ledger *ledger, FILE *stream, unsigned parts,
                            struct problem *problem);

/* Leaves a zeroed ledger. */
void ledger_free(struct ledger *ledger);
