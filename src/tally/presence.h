/*
 * The days on which one log was active, and what they add to the figures of visitors.
 *
 * A visitor's logs follow one another in time. So a log needs to know only the first and the last
 * active day of the earlier ones, which its note has. It counts the visitor for a day, a week or a
 * month only if that begins after the last active day.
 */
#pragma once

#include "events/visitor_days.h"
#include "figures/figures.h"

/* A zeroed one has no day. */
struct presence {
    struct visitor_days bounds;
    int opening_day; /* the day of the log's first line, on which the note was written */
    unsigned char days[DATE_LAST + 1 - DATE_FIRST]; /* flags */
};

/* For each log: start, add its days in any order, and finish. */
void presence_start(struct presence *presence);
void presence_add(struct presence *presence, int day, bool engaged);

/*
 * Puts the `parts` (enum figures_part) into the figures of a log with a well-formed line.
 * False if memory has run out.
 */
MUST_CHECK bool presence_finish(const struct presence *presence, const struct visitor_days *note,
                                unsigned parts, struct figures *figures);
