#include "retention/reclaim.h"

#include <errno.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/file.h"
#include "events/entry.h"
#include "store/archive.h"
#include "store/data_loss.h"
#include "store/ledger_file.h"
#include "store/ledger_lock.h"
#include "store/log_list.h"
#include "store/refused.h"
#include "store/sweep.h"
#include "store/taken.h"
#include "store/tombstones.h"

/* Readers wait for a round, so it ends at whichever of these comes first. */
enum {
    ROUND_MAX_LOGS = 512,
    ROUND_MAX_MS = 1000, /* from its first log: reading and archiving count too */
};

/*
 * A writer makes a log's directory a moment before the file. A directory that has been empty for
 * this long has been abandoned.
 */
enum { EMPTY_DIRECTORY_SECONDS = 60 };

struct round {
    uint64_t number;
    size_t max_logs;
    struct log_list logs; /* those that it has added to the ledger */
    int64_t deadline_ms;
};

struct run {
    const struct reclaim_request *request;
    const struct root *root;
    struct reclaim_outcome *outcome;
    struct problem *problem;
    struct plan plan;

    /* These three are made anew for each round. */
    struct ledger ledger;
    struct section *section; /* of the ledger, for the logs of this round */
    struct analyser *analyser;

    uint64_t bytes;       /* of the logs that have been added to `ledger` since it was loaded */
    uint64_t erased_logs; /* among those */
    /* Taken logs that the last round could not add or delete. Every round tries them again. */
    uint64_t stuck_logs;
    size_t max_logs;    /* of the next round */
    bool has_leftovers; /* the last round left taken logs for the next */
};

/* What the round's section holds, by today's schema. */
struct counts {
    uint64_t logs, events, malformed_lines, unfinished_lines;
};

static struct counts count_section(const struct run *run)
{
    const struct figures *figures = &run->section->figures;
    const struct counters *totals = &figures->tables[TABLE_TOTALS];
    struct counts counts = {.logs = figures->numbers[NUMBER_LOGS],
                            .malformed_lines = figures->numbers[NUMBER_MALFORMED_LINES],
                            .unfinished_lines = figures->numbers[NUMBER_UNFINISHED_LINES]};

    for (size_t i = 0; i < totals->length; i++) {
        const struct counter *total = &totals->entries[i];
        struct event event;
        if (entry_combination_to_event(total->key, run->request->gathered.schema, &event))
            count_up(&counts.events, total->amount.count);
        else
            count_up(&counts.malformed_lines, total->amount.lines);
    }
    return counts;
}

static void add_to_outcome(struct run *run, const struct counts *before)
{
    struct counts after = count_section(run);

    run->outcome->erased_dates |= run->ledger.left_out_parts;
    run->outcome->bytes += run->bytes;
    run->outcome->erased_logs += run->erased_logs;
    run->outcome->logs += after.logs - before->logs;
    run->outcome->events += after.events - before->events;
    run->outcome->malformed_lines += after.malformed_lines - before->malformed_lines;
    run->outcome->unfinished_lines += after.unfinished_lines - before->unfinished_lines;
}

/* True if there is no error; otherwise it sets the problem. */
static bool succeeded(const struct run *run, const char *action, int error)
{
    return !error || FAIL(run->problem, "cannot %s: %s; no count is lost", action, strerror(error));
}

static void note_failure(struct run *run, uint64_t *logs, int error)
{
    ++*logs;
    run->outcome->error = error;
}

/*
 * Reads a log into the ledger in memory, and sets `error` to how that went. False only if the
 * ledger has become unusable.
 */
static bool read_into_ledger(struct run *run, const struct log_place *place, int *error)
{
    struct log log;

    log_init(&log, run->root, *place);
    *error = analyser_read_log(run->analyser, &log, taken_name_of(place).time);
    if (!*error) {
        *error = figures_add(&run->section->figures, analyser_figures(run->analyser));
        if (*error == ENOMEM)
            return succeeded(run, "add a log to the ledger", ENOMEM);
    }
    if (!*error) {
        run->bytes += (uint64_t)log.status.st_size;
        run->erased_logs += taken_name_of(place).is_erased;
    } else if (log_is_failure(*error)) {
        note_failure(run, &run->stuck_logs, *error);
    }
    return true;
}

static void count_taken(struct run *run, const struct plan_candidate *candidate)
{
    run->outcome->taken_logs[candidate->reason]++;
    run->plan.remaining_logs--;
}

/* Whether it took the log, which is then at `taken`. */
static bool take_log(struct run *run, const struct plan_candidate *candidate, uint64_t round,
                     struct log_place *taken)
{
    struct log log;

    log_init(&log, run->root, candidate->place);
    int error = log_acquire(&log, LOG_WRITE, LOG_LOCK_TIMEOUT_MS);
    bool wanted = !error && plan_still_wants(&run->plan, candidate, &log);
    if (wanted)
        error = taken_take(&log, round, taken);
    log_close(&log);

    run->plan.remaining_logs -= error == LOG_MISSING;
    run->outcome->busy_logs += error == LOG_BUSY;
    if (log_is_failure(error))
        note_failure(run, &run->outcome->failed_logs, error);
    else if (wanted)
        count_taken(run, candidate);
    return wanted && !error;
}

/* Logs that fail take none of a round's room, so they cannot keep the others out. */
static bool has_room(const struct round *round)
{
    return round->logs.length == 0 ||
           (round->logs.length < round->max_logs && clock_now_ms() < round->deadline_ms);
}

static bool add_to_round(struct run *run, struct round *round, const struct log_place *taken)
{
    int archive = taken_name_of(taken).is_erased ? -1 : run->request->archive;
    int error;

    if (round->logs.length == 0)
        round->deadline_ms = clock_now_ms() + ROUND_MAX_MS;
    if (!read_into_ledger(run, taken, &error))
        return false;
    if (!error && archive >= 0 &&
        !succeeded(run, "archive a log", archive_add(archive, run->root, taken)))
        return false;
    return log_is_failure(error) ||
           succeeded(run, "list a log", log_list_add(&round->logs, *taken));
}

static bool list_not_in_ledger(const struct run *run, struct log_list *taken)
{
    return succeeded(run, "list the root",
                     log_list_add_taken(taken, run->root, &run->ledger, false));
}

static bool add_leftover(struct run *run, struct round *round, struct log_place *taken)
{
    if (!taken_name_of(taken).is_erased)
        return run->request->erased_only || add_to_round(run, round, taken);
    int error = taken_move(run->root, taken, round->number);
    if (error)
        note_failure(run, &run->stuck_logs, error);
    return error || add_to_round(run, round, taken);
}

/* Adds the erased logs, and those that an earlier round took but did not add. */
static bool add_leftovers(struct run *run, struct round *round)
{
    struct log_list taken = {0};
    bool usable = list_not_in_ledger(run, &taken);
    size_t tried = 0;

    for (size_t i = 0; i < taken.length; i++)
        round->number = MAX(round->number, taken_name_of(&taken.places[i]).round);
    while (usable && tried < taken.length && has_room(round))
        usable = add_leftover(run, round, &taken.places[tried++]);
    run->has_leftovers = tried < taken.length;
    log_list_free(&taken);
    return usable;
}

static bool add_due_logs(struct run *run, struct round *round)
{
    size_t expected = plan_expected_length(&run->plan);
    int64_t deadline_ms = clock_now_ms() + ROUND_MAX_MS; /* for logs that stay locked */
    bool usable = true;

    while (usable && plan_has_next(&run->plan) && has_room(round) && clock_now_ms() < deadline_ms) {
        struct log_place taken;
        progress_show(run->request->progress, run->plan.next, expected);
        if (take_log(run, plan_take_next(&run->plan), round->number, &taken))
            usable = add_to_round(run, round, &taken);
    }
    return usable;
}

/*
 * Once the ledger is saved, every taken log of this round counts as being in it. So the taken logs
 * that were not added are first moved to the next round.
 */
static bool postpone_the_rest(struct run *run, const struct round *round)
{
    struct log_list taken = {0};
    bool done = list_not_in_ledger(run, &taken);

    for (size_t i = 0; done && i < taken.length; i++)
        if (taken_name_of(&taken.places[i]).round != TAKEN_NO_ROUND &&
            !log_list_has(&round->logs, &taken.places[i]))
            done = succeeded(run, "set a log aside",
                             taken_move(run->root, &taken.places[i], round->number + 1));
    log_list_free(&taken);
    return done;
}

/* Deletes the taken logs that the ledger includes, and uses their room for the next ledger. */
static bool delete_reclaimed(struct run *run)
{
    struct log_list reclaimed = {0};
    int error = log_list_add_taken(&reclaimed, run->root, &run->ledger, true);

    /* A run that was killed may have renamed its ledger into place, and not synced that. */
    if (!error && reclaimed.length > 0)
        error = file_sync_directory(run->root->fd);
    run->outcome->cluttered_directories = 0;
    for (size_t i = 0; !error && i < reclaimed.length; i++) {
        int refusal = taken_delete(run->root, &reclaimed.places[i]);
        if (refusal == ENOTEMPTY)
            run->outcome->cluttered_directories++;
        else if (refusal)
            note_failure(run, &run->stuck_logs, refusal);
    }
    log_list_free(&reclaimed);
    if (!error)
        refused_free_taken(run->root, &run->ledger);
    ledger_file_reserve(run->root);
    return succeeded(run, "delete reclaimed logs", error);
}

static bool commit(struct run *run, const struct round *round, const struct counts *before)
{
    struct ledger *ledger = &run->ledger;
    bool is_outdated = ledger->version != 0 && ledger->version < LEDGER_VERSION;
    bool took_refused = refused_take(run->root, ledger, round->number);

    if (round->logs.length == 0 && !took_refused && !is_outdated && !ledger->left_out_parts)
        return true;
    if (run->request->erases_dates) {
        ledger->left_out_parts |= took_refused;
        timeline_free(&ledger->refused);
    }
    data_loss_record_missing_ledger(run->root);
    if (!postpone_the_rest(run, round) ||
        !succeeded(run, "sync the root", file_sync_directory(run->root->fd)))
        return false;
    ledger->round = round->number;
    ledger->version = LEDGER_VERSION;
    int error = ledger_file_save(run->root, ledger);
    /*
     * On a full disk, try again with half as many logs. That ledger may fit in the spare, and
     * deleting those logs then makes room for more.
     */
    if (file_is_out_of_room(error) && round->logs.length > 1) {
        run->max_logs = round->logs.length / 2;
        run->has_leftovers = true;
        return true;
    }
    if (!succeeded(run, "write the ledger", error))
        return false;
    run->max_logs = ROUND_MAX_LOGS;
    add_to_outcome(run, before);
    return delete_reclaimed(run);
}

static bool reclaim_round(struct run *run, const struct counts *before)
{
    struct round round = {.number = run->ledger.round + 1, .max_logs = run->max_logs};

    if (!delete_reclaimed(run))
        return false;
    run->stuck_logs = 0;
    bool done =
        add_leftovers(run, &round) && add_due_logs(run, &round) && commit(run, &round, before);
    log_list_free(&round.logs);
    return done;
}

/* For a dry run: reads all the logs that would be added, in one round, and saves nothing. */
static bool dry_run_round(struct run *run, const struct counts *before)
{
    struct log_list taken = {0};
    size_t expected = plan_expected_length(&run->plan);
    int error;
    bool usable = list_not_in_ledger(run, &taken);

    for (size_t i = 0; usable && i < taken.length; i++)
        usable = read_into_ledger(run, &taken.places[i], &error);
    log_list_free(&taken);
    while (usable && plan_has_next(&run->plan)) {
        progress_show(run->request->progress, run->plan.next, expected);
        const struct plan_candidate *candidate = plan_take_next(&run->plan);
        usable = read_into_ledger(run, &candidate->place, &error);
        run->plan.remaining_logs -= error == LOG_MISSING;
        if (!error)
            count_taken(run, candidate);
    }
    add_to_outcome(run, before);
    return usable;
}

static bool run_locked(struct run *run)
{
    unsigned kept = run->request->erases_dates ? FIGURES_ALL & ~FIGURES_DATES : FIGURES_ALL;

    if (!ledger_file_load(run->root, &run->ledger, kept, run->problem))
        return false;
    run->section = sections_choose(&run->ledger.sections, run->request->gathered.schema);
    if (!run->section)
        return succeeded(run, "read the logs", ENOMEM);
    run->analyser =
        analyser_create(run->request->gathered, &run->section->rules, &run->ledger.sections);
    if (!run->analyser)
        return succeeded(run, "read the logs", ENOMEM);
    struct counts before = count_section(run);
    run->bytes = run->erased_logs = 0;
    return run->request->dry_run ? dry_run_round(run, &before) : reclaim_round(run, &before);
}

static bool lock_and_run(struct run *run)
{
    struct ledger_lock lock;
    enum ledger_lock_kind kind = run->request->dry_run ? LEDGER_LOCK_SHARED : LEDGER_LOCK_EXCLUSIVE;

    if (!ledger_lock_acquire(&lock, run->root, kind, LEDGER_LOCK_TIMEOUT_MS, run->problem))
        return false;
    bool done = run_locked(run);
    analyser_free(run->analyser);
    run->analyser = NULL;
    ledger_free(&run->ledger);
    ledger_lock_release(&lock);
    return done;
}

static void complete_outcome(const struct run *run)
{
    struct reclaim_outcome *outcome = run->outcome;
    uint64_t taken = outcome->erased_logs;

    for (size_t reason = 0; reason < PLAN_REASONS; reason++)
        taken += outcome->taken_logs[reason];
    outcome->resumed_logs = outcome->logs - MIN(outcome->logs, taken);
    outcome->remaining_logs = run->plan.remaining_logs;
    outcome->failed_logs += run->plan.unreadable_logs + run->stuck_logs;
    if (!outcome->error)
        outcome->error = run->plan.error;
}

bool reclaim(const struct reclaim_request *request, struct reclaim_outcome *outcome,
             struct problem *problem)
{
    struct run run = {.request = request,
                      .root = request->root,
                      .outcome = outcome,
                      .problem = problem,
                      .max_logs = ROUND_MAX_LOGS};
    bool done = false;

    *outcome = (struct reclaim_outcome){0};
    int error = request->erased_only ? 0 : plan_make(&run.plan, run.root, request->rules);
    if (succeeded(&run, "list the root", error)) {
        do
            done = lock_and_run(&run);
        while (done && (run.has_leftovers || plan_has_next(&run.plan)));
    }
    if (done && !request->dry_run && !request->erased_only)
        sweep_directories(run.root, request->rules.now - (time_t)MIN(request->rules.idle_seconds,
                                                                     EMPTY_DIRECTORY_SECONDS));
    if (!request->dry_run)
        tombstones_sweep(run.root);
    progress_clear(request->progress);
    complete_outcome(&run);
    plan_free(&run.plan);
    return done;
}

bool reclaim_erased(const struct root *root, struct analyser_options gathered,
                    struct problem *problem)
{
    struct reclaim_request request = {
        .root = root, .gathered = gathered, .archive = -1, .erased_only = true};
    struct reclaim_outcome outcome;

    return reclaim(&request, &outcome, problem) &&
           (outcome.failed_logs == 0 ||
            FAIL_AS(problem, EX_IOERR, "%s", analyser_error_text(outcome.error)));
}
