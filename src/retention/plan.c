#include "retention/plan.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include "events/batch.h"
#include "events/entry.h"
#include "events/reader.h"
#include "events/visit.h"
#include "store/log_list.h"

enum {
    ONE_BATCH_IDLE_SECONDS = 60,
    ONE_BATCH_MAX_BYTES = 2 * BATCH_MAX_BYTES, /* so a larger log need not be read */
};

/* What one pass over a log's lines finds. A time is 0 if no line has one. */
struct span {
    time_t oldest, newest;
    time_t large_since;    /* that of the line which took the log over the size */
    time_t unbroken_since; /* from here to the last line, no gap was long enough to end a visit */
    struct visit visit;    /* the last */

    /* The lines of a batch share their time. An empty log holds one batch too. */
    bool holds_one_batch;
    size_t batch_lines;
    char batch_time[SCHEMA_MAX_VALUE_BYTES + 1];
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

static void add_time(struct span *span, struct text line, time_t time)
{
    span->newest = MAX(span->newest, time);
    if (span->oldest == 0 || time - span->oldest < DATE_DAY_SECONDS) {
        time_t oldest = oldest_in(line, time);
        span->oldest = span->oldest == 0 ? oldest : MIN(span->oldest, oldest);
    }
    if (time - span->visit.latest > VISIT_GAP_SECONDS || time < span->unbroken_since)
        span->unbroken_since = time;
    visit_advance(&span->visit, time);
}

static bool continues_batch(struct span *span, struct text line)
{
    struct entry entry;

    if (entry_parse(&entry, line) != ENTRY_WELL_FORMED)
        return true;
    if (span->batch_lines++ == 0 &&
        !text_copy(entry.time, span->batch_time, sizeof span->batch_time))
        return false;
    return !entry.is_summary && span->batch_lines <= BATCH_MAX_EVENTS &&
           text_equals(entry.time, text_from(span->batch_time));
}

/*
 * It reads every line, because a compacted log is not in order, and a malformed line has an age
 * too.
 */
static struct span read_span(struct reader *reader, const struct log *log, uint64_t over_bytes)
{
    struct span span = {.holds_one_batch = log->status.st_size <= ONE_BATCH_MAX_BYTES};

    reader_start(reader, log->fd, log->status.st_size);
    for (struct text line; reader_next(reader, &line);) {
        time_t time = date_parse_time(entry_find_time(line));
        span.holds_one_batch = span.holds_one_batch && continues_batch(&span, line);
        if (time != 0)
            add_time(&span, line, time);
        if (span.large_since == 0 && (uint64_t)reader->line_end > over_bytes)
            span.large_since = time;
    }
    return reader->error ? (struct span){0} : span;
}

static enum plan_reason find_reason(const struct plan *plan, const struct span *span,
                                    const struct plan_candidate *candidate)
{
    if (has_passed(plan, candidate->active, plan->rules.idle_seconds))
        return PLAN_IDLE;
    if (span->oldest != 0 && has_passed(plan, span->oldest, plan->rules.max_age_seconds))
        return PLAN_TOO_OLD;
    if ((uint64_t)candidate->size > plan->rules.over_bytes)
        return PLAN_TOO_LARGE;
    return span->holds_one_batch && has_passed(plan, candidate->active, ONE_BATCH_IDLE_SECONDS)
               ? PLAN_ONE_BATCH
               : PLAN_LONGEST_IDLE;
}

/*
 * Whether the log was already too old or too large at the last midnight, and has had no pause since
 * before then. Waiting for its visit to end could go on for ever.
 */
static bool never_pauses(const struct plan *plan, const struct span *span)
{
    time_t midnight = plan->rules.now - plan->rules.now % DATE_DAY_SECONDS;
    bool was_too_old = span->oldest != 0 && span->oldest < midnight &&
                       (uint64_t)(midnight - span->oldest) >= plan->rules.max_age_seconds;
    bool was_too_large = span->large_since != 0 && span->large_since < midnight;

    return span->unbroken_since < midnight && (was_too_old || was_too_large);
}

static struct plan_candidate judge(const struct plan *plan, const struct log *log,
                                   struct reader *reader)
{
    struct plan_candidate candidate = {.place = log->place,
                                       .reason = PLAN_IDLE,
                                       .urgency = PLAN_DUE,
                                       .size = log->status.st_size,
                                       .written = log->status.st_mtim,
                                       .active = log->status.st_mtime};

    if (has_passed(plan, candidate.active, plan->rules.idle_seconds))
        return candidate;
    struct span span = read_span(reader, log, plan->rules.over_bytes);
    if (span.newest != 0)
        candidate.active = MIN(candidate.active, span.newest);
    candidate.reason = find_reason(plan, &span, &candidate);
    candidate.never_pauses = never_pauses(plan, &span);
    if (candidate.reason == PLAN_IDLE || candidate.never_pauses)
        candidate.urgency = PLAN_DUE;
    else if (span.newest != 0 && visit_takes_in(&span.visit, plan->rules.now))
        candidate.urgency = PLAN_LAST_RESORT;
    else
        candidate.urgency = candidate.reason <= PLAN_TOO_LARGE ? PLAN_DUE : PLAN_SPARE;
    return candidate;
}

static void consider(struct plan *plan, struct log *log, struct reader *reader)
{
    int error = log_open(log, LOG_READ);

    plan->remaining_logs += error != LOG_MISSING;
    if (!error) {
        plan->candidates[plan->length++] = judge(plan, log, reader);
    } else if (log_is_failure(error)) {
        plan->unreadable_logs++;
        plan->error = error;
    }
    log_close(log);
}

static int compare_candidates(const void *first, const void *second)
{
    const struct plan_candidate *a = first;
    const struct plan_candidate *b = second;

    if (a->urgency != b->urgency)
        return a->urgency < b->urgency ? -1 : 1;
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
    int error = log_list_add_live(&logs, root);

    *plan = (struct plan){.rules = rules};
    if (!error)
        error = consider_all(plan, root, &logs);
    log_list_free(&logs);
    return error;
}

bool plan_has_next(const struct plan *plan)
{
    return plan->next < plan->length && (plan->candidates[plan->next].urgency == PLAN_DUE ||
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
    bool unchanged = log->status.st_size == candidate->size &&
                     written.tv_sec == candidate->written.tv_sec &&
                     written.tv_nsec == candidate->written.tv_nsec;
    bool others_can_go = plan->remaining_logs <= plan->rules.keep ||
                         plan->remaining_logs - plan->rules.keep <= plan->length - plan->next;

    return unchanged || candidate->never_pauses ||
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
