/*
 * All the data of the report's page, as JSON on one line. Other programs may read it, so keys may
 * be added, but any other change raises `format`.
 *
 *   format         1
 *   tool_version, schema, mode, min_sessions, sealed
 *                  What made the report.
 *   problem        Null, or why nothing could be counted; `coverage` and `sessions` are then null,
 *                  as they are in a sealed report.
 *   stale          Null, or why a later run could not renew the figures.
 *   coverage       live_logs, reclaimed_logs, compacted_logs, full_logs, unreadable_logs,
 *                  malformed_lines and unfinished_lines.
 *   views, loads   The schema's declarations, or null.
 *   features       {event, against}, where `against` is null or a funnel's step.
 *   events         Each event's name, description, fields, and totals above 0 as {values, count}.
 *                  A field has name, description, values, default, buckets and unit. `uncounted` is
 *                  how many of the event have fields that do not fit the schema; null if sealed.
 *   sessions       Figures for all time, in which a session is one log. It has `total`;
 *                  `active_days` as {from, to, sessions}; `reach` as {view, sessions, engaged}; and
 *                  `steps` as {from, to, count}. A figure is a number or "withheld". Three more
 *                  count the logs that are missing from steps or reach: `unordered` were compacted,
 *                  and `unfollowed` and `unfollowed_engagement` were reclaimed before the schema
 *                  declared its views and their engagement. `reach` is null for a local install,
 *                  and if the schema declares no views.
 *   marks          {date, label}, in order.
 *   history        Null, or visitors, returned_visitors, cohorts, notes, the schema's funnels,
 *                  has_stopped (no event in the week before the report was made), and day, week
 *                  and month.
 *
 * Each of `day`, `week` and `month` has the lists `from`, `to`, `visitors` and `engaged_visitors`,
 * and the number of last periods that are `unfinished`. `day` adds the other period_figures of
 * history/history.h, `funnels`, and four lists for each period: `totals` and `combination_visits`,
 * in the order of all the totals in `events`; `event_visits` and `uncounted`, in the order of the
 * events. In those, -n stands for n zeros, and the last zeros are left off. Whatever cannot be
 * known is null.
 */
#pragma once

#include <jansson.h>

#include "history/history.h"

struct report {
    const struct tally *tally;
    struct history_request request; /* its unit is ignored */
    const char *problem; /* why nothing could be counted, with no path or ID in it; or NULL */
    bool with_history;   /* the tally then has dates, unless there is a problem */
    json_t *marks;       /* from marks_parse, or NULL */
};

/* JSON on one line, which the caller frees, or NULL if memory ran out. */
MUST_CHECK char *report_data(const struct report *report);

/* Whether `data` is that of a report which has figures and is not sealed. */
bool report_is_unsealed(struct text data);

/*
 * For a report with a problem: the data of the earlier report, marked as stale because of that
 * problem. The caller frees it. NULL if the earlier report has no figures, or shows anything that
 * this one would not: a lower threshold, dates, or weeks that are not sealed.
 */
MUST_CHECK char *report_stale_data(const struct report *report, struct text earlier);
