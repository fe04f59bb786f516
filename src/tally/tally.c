#include "tally/tally.h"

#include <errno.h>
#include <stdlib.h>

#include "events/entry.h"
#include "store/ledger_file.h"
#include "store/ledger_lock.h"
#include "store/log.h"

/* A second reading is needed at most once in a root's life, unless someone deletes the lock. */
enum { MAX_READINGS = 3 };

static enum tally_result fail(struct problem *problem, const char *action, int error)
{
    problem_set(problem, "cannot %s: %s", action, strerror(error));
    return TALLY_FAILED;
}

/* Logs that a reclaim took, but was stopped before it had put them in the ledger. */
static int add_taken_logs(struct tally *tally, const struct scan *scan)
{
    struct log_list logs = {0};
    struct scan_coverage taken = {0};
    int error = log_list_add_taken(&logs, scan->root, tally->sums.batch + 1, UINT64_MAX);

    if (!error && logs.length > 0 && !scan_logs(scan, &logs, &tally->sums, &taken))
        error = ENOMEM;
    tally->reclaimed_logs = tally->sums.logs;
    tally->scan_errors = taken.unreadable_logs;
    tally->live.error = taken.error;
    log_list_free(&logs);
    return error;
}

static int add_live_logs(struct tally *tally, const struct scan *scan, bool hosted)
{
    struct log_list logs = {0};
    int error = log_list_add_live(&logs, scan->root, hosted);

    if (!error && !scan_logs(scan, &logs, &tally->sums, &tally->live))
        error = ENOMEM;
    tally->scan_errors += tally->live.unreadable_logs;
    log_list_free(&logs);
    return error;
}

static enum tally_result read_local(struct tally *tally, const struct scan *scan,
                                    struct problem *problem)
{
    int error = add_live_logs(tally, scan, false);

    return error ? fail(problem, "read the log", error) : TALLY_OK;
}

static enum tally_result read_locked(struct tally *tally, const struct scan *scan,
                                     struct problem *problem)
{
    if (!ledger_file_load(scan->root, &tally->sums, problem))
        return TALLY_BAD_LEDGER;
    int error = add_taken_logs(tally, scan);
    if (!error)
        error = add_live_logs(tally, scan, true);
    return error ? fail(problem, "read the root", error) : TALLY_OK;
}

static enum tally_result read_hosted(struct tally *tally, const struct scan *scan,
                                     struct problem *problem)
{
    for (int reading = 0; reading < MAX_READINGS; reading++) {
        struct ledger_lock lock;
        int error = ledger_lock_acquire(&lock, scan->root, LEDGER_LOCK_SHARED,
                                        LEDGER_LOCK_PATIENCE_MS, problem);
        if (error)
            return error == EWOULDBLOCK ? TALLY_BUSY : TALLY_FAILED;
        enum tally_result result = read_locked(tally, scan, problem);
        bool undisturbed = ledger_lock_has_held(&lock, scan->root);
        ledger_lock_release(&lock);
        if (undisturbed)
            return result;
        tally_free(tally);
    }
    problem_set(problem, "something keeps replacing the ledger's lock");
    return TALLY_BUSY;
}

/* Every value is followed by a space or a NUL, which sort before all that a value can hold. */
static int compare_totals(const void *first, const void *second)
{
    const struct event *a = &((const struct tally_total *)first)->event;
    const struct event *b = &((const struct tally_total *)second)->event;
    int order = (a->type > b->type) - (a->type < b->type);

    for (size_t i = 0; order == 0 && i < a->type->field_count; i++)
        if (!text_equals(a->values[i], b->values[i]))
            order = strcmp(a->values[i].data, b->values[i].data);
    return order;
}

/* The schema of today decides what the ledger's combinations are, not that of their time. */
static bool list_totals(struct tally *tally)
{
    const struct counters *sums = &tally->sums.totals;

    tally->malformed_lines = tally->sums.malformed_lines;
    tally->totals = calloc(sums->length + 1, sizeof *tally->totals);
    if (!tally->totals)
        return false;
    for (size_t i = 0; i < sums->length; i++) {
        struct tally_total *total = &tally->totals[tally->total_count];
        total->count = sums->entries[i].count;
        if (entry_resolve(sums->entries[i].key, tally->schema, &total->event))
            tally->total_count++;
        else
            count_up(&tally->malformed_lines, sums->entries[i].carriers);
    }
    qsort(tally->totals, tally->total_count, sizeof *tally->totals, compare_totals);
    return true;
}

static enum tally_result conclude(struct tally *tally, struct problem *problem)
{
    if (!list_totals(tally))
        return fail(problem, "list the totals", ENOMEM);
    if (tally->scan_errors == 0)
        return TALLY_OK;
    problem_set(problem, "cannot read %ju of the logs: %s", (uintmax_t)tally->scan_errors,
                log_error_text(tally->live.error));
    return TALLY_PARTIAL;
}

enum tally_result tally_read(struct tally *tally, const struct settings *settings,
                             const struct schema *schema, struct progress *progress,
                             struct problem *problem)
{
    struct root root;
    const struct scan scan = {&root, schema, settings->max_log_bytes, progress};

    root_init(&root, settings->root);
    int error = root_refresh(&root);
    *tally = (struct tally){.schema = schema, .root_missing = error == ENOENT};
    if (tally->root_missing)
        return TALLY_OK;
    enum tally_result result =
        error ? fail(problem, "open the root", error)
              : (settings->hosted ? read_hosted : read_local)(tally, &scan, problem);
    root_close(&root);
    if (result == TALLY_OK)
        result = conclude(tally, problem);
    if (result != TALLY_OK && result != TALLY_PARTIAL) {
        tally_free(tally);
        tally->scan_errors = 1;
    }
    return result;
}

uint64_t tally_reach(const struct tally *tally, struct text view)
{
    const struct counter *reach = counters_find(&tally->sums.reach, view);

    return reach ? reach->carriers : 0;
}

struct tally_step tally_step(const struct tally *tally, struct text from, struct text to)
{
    char storage[2 * SCHEMA_MAX_VALUE_BYTES + 1];
    struct buffer key = BUFFER_OVER(storage);

    ledger_write_step_key(&key, from, to);
    const struct counter *step = counters_find(&tally->sums.steps, buffer_text(&key));
    return step ? (struct tally_step){step->count, step->carriers} : (struct tally_step){0};
}

void tally_free(struct tally *tally)
{
    free(tally->totals);
    ledger_free(&tally->sums);
    *tally = (struct tally){.schema = tally->schema};
}
