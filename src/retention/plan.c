#include "retention/plan.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include "events/batch.h"
#include "events/entry.h"
#include "events/reader.h"
#include "store/log_list.h"

enum {
    ONE_BATCH_IDLE_SECONDS = 60,
    ONE_BATCH_MAX_BYTES = 2 * BATCH_MAX_BYTES, /* so a larger log need not be read */
};

/* The times of a log's oldest and newest lines. Both are 0 if none has a date. */
struct span {
    time_t oldest, newest;
};

static bool has_passed(const struct plan *plan, time_t since, uint64_t seconds)
{
    time_t now = plan->rules.now;

    return seconds == 0 || (since <= now && (uint64_t)(now - since) >= seconds);
}

/* A summary has the time of the last event of its day, and may stand for one at the day's start. */
static time_t oldest_in(struct text line, time_t time)
{
    bool is_summary = memmem(line.data, line.length, "count=", strlen("count=")) != NULL;
    struct entry entry;

    if (is_summary && entry_parse(&entry, line) == ENTRY_WELL_FORMED && entry.is_summary)
        return time - time % DATE_DAY_SECONDS;
    return time;
}

/* Of every line, since a compacted log is not in order, and a malformed line has an age too. */
static struct span read_span(struct reader *reader)
{
    struct span span = {0};

    for (struct text line; reader_next(reader, &line);) {
        time_t time = date_parse_time(entry_find_time(line));
        if (time == 0)
            continue;
        span.newest = MAX(span.newest, time);
        if (span.oldest == 0 || time - span.oldest < DATE_DAY_SECONDS) {
            time_t oldest = oldest_in(line, time);
            span.oldest = span.oldest == 0 ? oldest : MIN(span.oldest, oldest);
        }
    }
    return reader->error ? (struct span){0} : span;
}

/* The lines of a batch share their time. An empty log passes too. */
static bool holds_one_batch(struct reader *reader)
{
    char first_time[SCHEMA_MAX_VALUE_BYTES + 1];
    size_t lines = 0;

    for (struct text line; reader_next(reader, &line);) {
        struct entry entry;
        if (entry_parse(&entry, line) != ENTRY_WELL_FORMED)
            continue;
        if (lines++ == 0 && !text_copy(entry.time, first_time, sizeof first_time))
            return false;
        if (entry.is_summary || lines > BATCH_MAX_EVENTS ||
            !text_equals(entry.time, text_from(first_time)))
            return false;
    }
    return !reader->error;
}

static struct plan_candidate judge(const struct plan *plan, const struct log *log,
                                   struct reader *reader)
{
    const struct plan_rules *rules = &plan->rules;
    struct plan_candidate candidate = {log->place, PLAN_IDLE, log->status.st_mtim,
                                       log->status.st_mtime};

    if (has_passed(plan, candidate.active, rules->idle_seconds))
        return candidate;
    reader_start(reader, log->fd, log->status.st_size);
    struct span span = read_span(reader);
    if (span.newest != 0)
        candidate.active = MIN(candidate.active, span.newest);

    reader_start(reader, log->fd, log->status.st_size);
    if (has_passed(plan, candidate.active, rules->idle_seconds))
        candidate.reason = PLAN_IDLE;
    else if (span.oldest != 0 && has_passed(plan, span.oldest, rules->max_age_seconds))
        candidate.reason = PLAN_TOO_OLD;
    else if (log->status.st_size <= ONE_BATCH_MAX_BYTES &&
             has_passed(plan, candidate.active, ONE_BATCH_IDLE_SECONDS) && holds_one_batch(reader))
        candidate.reason = PLAN_ONE_BATCH;
    else
        candidate.reason = PLAN_LONGEST_IDLE;
    return candidate;
}

static void consider(struct plan *plan, struct log *log, struct reader *reader)
{
    enum log_result result = log_open(log, LOG_READ);

    plan->remaining_logs += result != LOG_MISSING;
    if (result == LOG_OK) {
        plan->candidates[plan->length++] = judge(plan, log, reader);
    } else if (result == LOG_FAILED) {
        plan->unreadable_logs++;
        plan->error = log->error;
    }
    log_close(log);
}

static int compare_candidates(const void *first, const void *second)
{
    const struct plan_candidate *a = first;
    const struct plan_candidate *b = second;

    if (a->reason != b->reason)
        return a->reason < b->reason ? -1 : 1;
    if (a->active != b->active)
        return a->active < b->active ? -1 : 1;
    if (a->written.tv_sec != b->written.tv_sec)
        return a->written.tv_sec < b->written.tv_sec ? -1 : 1;
    if (a->written.tv_nsec != b->written.tv_nsec)
        return a->written.tv_nsec < b->written.tv_nsec ? -1 : 1;
    return strcmp(a->place.directory, b->place.directory);
}

static int consider_all(struct plan *plan, const struct root *root, const struct log_list *logs)
{
    struct reader reader;

    plan->candidates = calloc(logs->length + 1, sizeof *plan->candidates);
    if (!plan->candidates)
        return ENOMEM;
    for (size_t i = 0; i < logs->length; i++) {
        struct log log;
        log_init(&log, root, logs->places[i]);
        consider(plan, &log, &reader);
    }
    qsort(plan->candidates, plan->length, sizeof *plan->candidates, compare_candidates);
    return 0;
}

int plan_make(struct plan *plan, const struct root *root, struct plan_rules rules)
{
    struct log_list logs = {0};
    int error = log_list_add_live(&logs, root, true);

    *plan = (struct plan){.rules = rules};
    if (!error)
        error = consider_all(plan, root, &logs);
    log_list_free(&logs);
    return error;
}

bool plan_has_next(const struct plan *plan)
{
    return plan->next < plan->length && (plan->candidates[plan->next].reason <= PLAN_TOO_OLD ||
                                         plan->remaining_logs > plan->rules.keep);
}

const struct plan_candidate *plan_take_next(struct plan *plan)
{
    return &plan->candidates[plan->next++];
}

bool plan_still_wants(const struct plan *plan, const struct plan_candidate *candidate,
                      const struct log *log)
{
    struct timespec written = log->status.st_mtim;
    bool unchanged = written.tv_sec == candidate->written.tv_sec &&
                     written.tv_nsec == candidate->written.tv_nsec;
    bool others_can_go = plan->remaining_logs <= plan->rules.keep ||
                         plan->remaining_logs - plan->rules.keep <= plan->length - plan->next;

    return unchanged || candidate->reason == PLAN_TOO_OLD ||
           has_passed(plan, written.tv_sec, plan->rules.idle_seconds) || !others_can_go;
}

size_t plan_expected_length(const struct plan *plan)
{
    struct plan rest = *plan;

    for (; plan_has_next(&rest); rest.remaining_logs--)
        plan_take_next(&rest);
    return rest.next;
}

void plan_free(struct plan *plan)
{
    free(plan->candidates);
    plan->candidates = NULL;
}
