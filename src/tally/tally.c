#include "tally/tally.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include "store/ledger_file.h"
#include "tally/interpret.h"
#include "tally/rename.h"
#include "tally/site.h"

struct reading {
    struct tally *tally;
    struct scan scan;
    struct ledger *as_stored;
    uint64_t *site_numbers; /* of the sites so far */
    size_t site_count;
    const char *partial_site; /* an added one with an unreadable log, or NULL */
    struct problem *problem;
};

static bool fail(struct problem *problem, const char *action, int error)
{
    return FAIL(problem, "cannot %s: %s", action, analyser_error_text(error));
}

/* Sites */

/*
 * The day on which a snapshot was taken. Format 2 does not say, so its last day with an event is
 * used.
 */
static int complete_before(const struct ledger *snapshot, int today)
{
    const struct section *section = SLIST_FIRST(&snapshot->sections);
    int day = today;

    if (snapshot->version > 2 || !section)
        return (int)MIN(snapshot->taken_day, DATE_LAST);
    while (day > DATE_NONE &&
           timeline_row(&section->figures.timelines[TIMELINE_TOTALS], day)->length == 0)
        day--;
    return day;
}

static bool take_figures(struct tally *tally, struct ledger *ledger)
{
    if (ledger->kind == LEDGER_SNAPSHOT)
        tally->complete_before =
            MIN(tally->complete_before, complete_before(ledger, tally_today(tally)));
    for (struct section *section; (section = SLIST_FIRST(&ledger->sections));) {
        SLIST_REMOVE_HEAD(&ledger->sections, link);
        SLIST_INSERT_HEAD(&tally->sections, section, link);
    }
    return timeline_add_all(&tally->days[DAYS_REFUSED], &ledger->refused, NULL);
}

static bool include(struct reading *reading, struct site *site)
{
    struct tally *tally = reading->tally;

    for (size_t i = 0; i < reading->site_count; i++)
        if (reading->site_numbers[i] == site->ledger.site)
            return FAIL_AS(reading->problem, EX_USAGE,
                           "that site is counted already; give each site once");
    reading->site_numbers[reading->site_count++] = site->ledger.site;
    scan_coverage_add(&tally->live, &site->live);
    count_up(&tally->reclaimed_logs, site->reclaimed_logs);
    tally->scan_errors += site->unreadable_logs;
    if (!reading->as_stored)
        return take_figures(tally, &site->ledger) ||
               fail(reading->problem, "add its figures", ENOMEM);
    *reading->as_stored = site->ledger;
    site->ledger = (struct ledger){0};
    return true;
}

static bool is_empty(const struct site *site)
{
    return site->live.logs == 0 && site->reclaimed_logs == 0 && site->unreadable_logs == 0;
}

static bool read_own_root(struct reading *reading, const struct settings *settings)
{
    struct scan scan = reading->scan;
    struct root root;
    struct site site;

    root_init_from(&root, settings);
    int error = root_refresh(&root);
    reading->tally->root_missing = error == ENOENT;
    if (root_is_yet_to_be_made(&root, error))
        return true;
    if (error == ENOENT)
        return FAIL_AS(reading->problem, EX_NOINPUT,
                       "the root is missing; mount the volume, or correct USAGE_DIR");
    if (error)
        return fail(reading->problem, "open the root", error);
    scan.root = &root;
    bool read = site_read_root(&site, &scan, reading->problem) && include(reading, &site);
    if (!root.is_local && is_empty(&site))
        reading->tally->empty_root = settings->root;
    ledger_free(&site.ledger);
    root_close(&root);
    return read;
}

static bool read_other(struct site *site, const struct reading *reading, const char *path)
{
    struct scan scan = reading->scan;
    struct root root;

    root_init(&root, path);
    if (root_refresh(&root) != 0)
        return site_read_snapshot(site, path, scan.options.parts, reading->problem);
    scan.root = &root;
    enum log_list_kind kind = log_list_kind_of(&root);
    root.is_local = kind == LOG_LIST_LOCAL;
    bool read =
        kind != LOG_LIST_NOTHING || ledger_file_has_spare(&root)
            ? site_read_root(site, &scan, reading->problem)
            : FAIL_AS(reading->problem, EX_NOINPUT,
                      "it holds no log and no ledger; mount the volume, or correct the path");
    root_close(&root);
    return read;
}

static bool add_site(struct reading *reading, const char *path)
{
    struct site site = {0};
    bool read = read_other(&site, reading, path) && include(reading, &site);

    reading->tally->refused_addition = !read;
    if (!read)
        problem_locate(reading->problem, "--add %.200s", path);
    if (site.ledger.kind == LEDGER_OF_ROOT && is_empty(&site) && !reading->tally->empty_root)
        reading->tally->empty_root = path;
    if (site.unreadable_logs > 0)
        reading->partial_site = path;
    ledger_free(&site.ledger);
    return read;
}

/* Totals */

const struct event_total *tally_find(const struct tally *tally, const struct event *event)
{
    return totals_find(tally->totals, tally->total_count, event);
}

static bool list_section(struct tally *tally, const struct section *section)
{
    const struct counters *table = &section->figures.tables[TABLE_TOTALS];
    struct event_total *totals =
        reallocarray(tally->totals, tally->total_count + table->length + 1, sizeof *totals);

    if (!totals)
        return false;
    tally->totals = totals;
    count_up(&tally->malformed_lines, section->figures.numbers[NUMBER_MALFORMED_LINES]);
    tally->total_count =
        totals_add(totals, tally->total_count, table, tally->schema, &tally->malformed_lines);
    return true;
}

/* The schema of today decides what the stored combinations are, not that of their time. */
static bool apply_schema(struct tally *tally, unsigned parts)
{
    for (const struct section *section = SLIST_FIRST(&tally->sections); section;
         section = SLIST_NEXT(section, link))
        if (!list_section(tally, section))
            return false;
    return interpret_sections(tally, parts);
}

static bool check_complete(const struct reading *reading)
{
    const struct tally *tally = reading->tally;
    const char *added = reading->partial_site;

    return tally->scan_errors == 0 ||
           FAIL(reading->problem, "cannot read %ju of the logs%s%.200s: %s",
                (uintmax_t)tally->scan_errors, added ? ", at least one of them in the added " : "",
                added ? added : "", analyser_error_text(tally->live.error));
}

bool tally_read(struct tally *tally, const struct settings *settings, const struct schema *schema,
                const struct tally_wants *wants, struct problem *problem)
{
    const struct tally_wants wanted = wants ? *wants : (struct tally_wants){0};
    struct reading reading = {
        .tally = tally,
        .scan = {.max_log_bytes = settings->max_log_bytes,
                 .options = analyser_options_for(settings, schema, wanted.parts),
                 .progress = wanted.progress},
        .as_stored = wanted.as_stored,
        .site_numbers = calloc(wanted.added_count + 1, sizeof *reading.site_numbers),
        .problem = problem,
    };

    *tally =
        (struct tally){.schema = schema,
                       .is_own = !settings->hosted && wanted.added_count == 0,
                       .has_dates = reading.scan.options.parts & FIGURES_DATES,
                       .could_remember = settings->hosted && reading.scan.options.links_visitors &&
                                         settings->remember_seconds == 0,
                       .now = time(NULL),
                       .complete_before = DATE_LAST};
    bool read = reading.site_numbers ? read_own_root(&reading, settings)
                                     : fail(problem, "read the root", ENOMEM);
    for (size_t i = 0; read && i < wanted.added_count; i++)
        read = add_site(&reading, wanted.added[i]);
    free(reading.site_numbers);
    if (read && (apply_schema(tally, reading.scan.options.parts) ||
                 fail(problem, "list the totals", ENOMEM)))
        return check_complete(&reading);
    tally_free(tally);
    tally->scan_errors = 1;
    return false;
}

/* Views */

static struct amount amount_in(const struct counters *table, struct text key)
{
    const struct counter *counter = counters_find(table, key);

    return counter ? counter->amount : (struct amount){0};
}

uint64_t tally_reach(const struct tally *tally, struct text view)
{
    /* A reclaimed session that opened two views is in both, even once they have been merged. */
    return MIN(amount_in(&tally->reach, view).sessions, tally->numbers[NUMBER_FOLLOWED]);
}

uint64_t tally_engaged_reach(const struct tally *tally, struct text view)
{
    return MIN(amount_in(&tally->engagement, view).sessions,
               tally->numbers[NUMBER_FOLLOWED_ENGAGEMENT]);
}

struct amount tally_step(const struct tally *tally, struct text from, struct text to)
{
    char storage[RENAME_VIEWS_MAX_BYTES];
    struct buffer key = BUFFER_OVER(storage);

    buffer_add(&key, from);
    buffer_add_byte(&key, ' ');
    buffer_add(&key, to);
    return amount_in(&tally->steps, buffer_text(&key));
}

void tally_free(struct tally *tally)
{
    free(tally->totals);
    counters_free(&tally->reach);
    counters_free(&tally->engagement);
    counters_free(&tally->steps);
    for (size_t i = 0; i < DAYS_COUNT; i++)
        timeline_free(&tally->days[i]);
    sections_free(&tally->sections);
    *tally = (struct tally){.schema = tally->schema,
                            .now = tally->now,
                            .root_missing = tally->root_missing,
                            .is_own = tally->is_own,
                            .has_dates = tally->has_dates,
                            .refused_addition = tally->refused_addition};
}
