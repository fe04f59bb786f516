/* All that the report's page is told. docs/report.md gives the format. */
#pragma once

#include <jansson.h>

#include "tally/tally.h"

struct report {
    const struct tally *tally;
    bool hosted;
    uint64_t min_sessions; /* ignored unless hosted */
    const char *problem;   /* why nothing could be counted, with no path or ID in it; or NULL */
    bool with_history;     /* the tally then has dates, unless there is a problem */
    int today;
    json_t *marks; /* from marks_parse, or NULL */
};

/* JSON on one line, which the caller frees, or NULL if memory ran out. */
MUST_CHECK char *report_data(const struct report *report);

/*
 * Likewise, for a report with a problem: `earlier`, marked as stale because of that. NULL also if
 * it has no figures, withholds less than this report would, or has dates that are not wanted.
 */
MUST_CHECK char *report_stale_data(const struct report *report, struct text earlier);
