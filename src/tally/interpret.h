/*
 * Applies today's schema to stored figures. Those have the names that the lines had, and were
 * counted by the rules of their own time. A stored figure can be used for a day if the old rules
 * and today's treat every combination of that day alike. Otherwise the figure is TALLY_UNKNOWN.
 */
#pragma once

#include "tally/tally.h"

/*
 * Fills in the numbers and the `parts` (enum figures_part) of a tally that has its sections and its
 * totals. It uses up the sections' timelines. False if memory has run out.
 */
MUST_CHECK bool interpret_sections(struct tally *tally, unsigned parts);

/*
 * The rest is shared with the files that each interpret one kind of figure. Their functions too are
 * false if memory has run out.
 */

struct interpretation {
    struct tally *tally;
    struct section *section; /* its large timelines are freed day by day as they are read */
    int first_day, last_day; /* the section has no day outside these, but for future ones */
    /*
     * For each entry of the section's TABLE_TOTALS, its index in the tally's totals. For each entry
     * of its TABLE_EVENTS, its index in the schema's events. ROW_NO_COLUMN if the schema has none.
     */
    uint32_t *total_of_entry, *event_of_entry;
};

/* Whether the section has a line of that day. */
bool interpret_has_day(const struct section *section, int day);

/* Whether that day has a combination whose entry of TABLE_TOTALS is marked. */
bool interpret_day_has_any(const struct section *section, int day, const bool *is_marked);

MUST_CHECK bool interpret_visits(const struct interpretation *interpretation);
MUST_CHECK bool interpret_funnels(const struct interpretation *interpretation);
MUST_CHECK bool interpret_paths(struct tally *tally, const struct section *section,
                                const struct rules *wanted);
