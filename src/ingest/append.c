#include "ingest/append.h"

#include "events/entry.h"
#include "ingest/admit.h"
#include "service/volume.h"
#include "store/batch_list.h"
#include "store/note.h"

static int day_of(struct text lines)
{
    return date_at_start(entry_find_time(lines));
}

/* Finds out whether a batch with an ID is a repeat, and lists it if it is about to be written. */
static int check_and_list(struct batch_progress *batch, const struct log *log)
{
    const struct batch_entry *first = NULL;
    struct batch_list list;
    int error = batch_list_open(&list, log);

    if (!error)
        error = batch_list_find(&list, batch->key, &first);
    batch->made_list = list.count == 0;
    batch->is_repeat = first != NULL;
    if (first)
        batch->first_day = (int)first->day;
    else if (!error && !batch->is_over_rate)
        error = batch_list_add(&list, batch->key, batch->lines, day_of(batch->lines));
    return batch_list_close(&list, error);
}

/*
 * A returning visitor's new log gets its note before its first line. A repeat adds nothing, but
 * goes on as if it had, so that with USAGE_FSYNC its lines are synced before it is answered.
 */
static enum answer write_lines(struct service *service, struct exchange *exchange, struct log *log)
{
    struct batch_progress *batch = &exchange->batch;
    off_t start = log->status.st_size;

    log->error = batch->key ? check_and_list(batch, log) : 0;
    if (log->error)
        return ANSWER_VOLUME_FAILED;
    if (batch->is_repeat)
        return ANSWER_WRITTEN;
    if (batch->is_over_rate)
        return ANSWER_RATE_LIMITED;
    if (start == 0 && visitor_days_known(&batch->identity.days))
        log->error = note_write(log, &batch->identity.days);

    enum log_result result =
        log->error ? LOG_FAILED : log_append(log, batch->lines, service->settings->max_log_bytes);
    batch->is_in_doubt = result == LOG_FAILED && log->status.st_size > start;
    if (result == LOG_FAILED)
        return ANSWER_VOLUME_FAILED;
    return result == LOG_FULL ? ANSWER_LOG_FULL : ANSWER_WRITTEN;
}

/* Straight after the batch's append. It may read the whole log, which needs no lock. */
static void move_days(struct service *service, struct batch_progress *batch, const struct log *log)
{
    if (!identity_keeps_days(service->settings))
        return;
    struct recall_batch written = {log, &service->schema, batch->lines,
                                   batch->is_repeat ? batch->first_day : day_of(batch->lines),
                                   day_of(batch->lines)};
    batch->days_moved = recall_add_batch(&service->recall, &service->identifier.keyring, &written,
                                         &batch->identity.days);
}

static enum step conclude(struct service *service, struct exchange *exchange, enum answer answer,
                          int error)
{
    if (answer == ANSWER_VOLUME_FAILED)
        return admit_fail(service, exchange, error);
    if (answer == ANSWER_WRITTEN)
        volume_note_success(service, &exchange->log);
    return exchange_conclude(exchange, answer);
}

/* A log whose first batch failed would hold a slot of the quota for nothing. */
static void let_go(struct service *service, struct log *log, bool made_log)
{
    if (made_log && log->status.st_size == 0 && service->settings->hosted &&
        log_remove(log) != LOG_OK)
        volume_note_failure(service, log, log->error);
    log_close(log);
}

static enum step write_and_let_go(struct service *service, struct exchange *exchange)
{
    struct log *log = &exchange->log;
    off_t start = log->status.st_size;

    log_ends_recall(&service->shared->log_ends, log);
    enum answer answer = write_lines(service, exchange, log);
    if (answer == ANSWER_WRITTEN && log_flush(log) != LOG_OK) {
        answer = ANSWER_VOLUME_FAILED;
        log_undo(log, start);
        exchange->batch.is_in_doubt = log->status.st_size > start;
    }
    log_ends_note(&service->shared->log_ends, log);
    if (answer == ANSWER_WRITTEN && identity_keeps_days(service->settings) &&
        !visitor_days_known(&exchange->batch.identity.days))
        log_unlock(log); /* move_days may take a while */
    if (answer == ANSWER_WRITTEN)
        move_days(service, &exchange->batch, log);
    enum step step = conclude(service, exchange, answer, log->error);
    let_go(service, log, exchange->batch.made_log);
    return step;
}

/* Writes to the leader's log, and notes what its thread must sync besides, through its own root. */
static enum answer write_before_sync(struct service *service, struct exchange *exchange,
                                     struct exchange *leader)
{
    struct log *log = &leader->log;
    bool needs_root = log->status.st_size == 0 || exchange->batch.key;

    log->error = needs_root && leader->job_root.fd < 0 ? service_lend_root(service, leader) : 0;
    enum answer answer = log->error ? ANSWER_VOLUME_FAILED : write_lines(service, exchange, log);
    leader->batch.syncs_list |= exchange->batch.key && answer == ANSWER_WRITTEN;
    leader->batch.made_list |= exchange->batch.made_list;
    return answer;
}

static enum step lead_sync(struct service *service, struct exchange *exchange)
{
    struct log *log = &exchange->log;

    exchange->batch.unsynced_from = log->status.st_size;
    log_mark_unsettled(log);
    enum answer answer = write_before_sync(service, exchange, exchange);
    if (answer != ANSWER_WRITTEN) {
        enum step step = conclude(service, exchange, answer, log->error);
        let_go(service, log, exchange->batch.made_log);
        return step;
    }
    move_days(service, &exchange->batch, log);
    LIST_INSERT_HEAD(&service->syncs, exchange, batch.sync_link);
    return STEP_JOB;
}

/* However many batches wait for one slow log, they leave the descriptors to other logs. */
static enum step wait_empty_handed(struct service *service, struct exchange *exchange,
                                   enum step step)
{
    log_close(&exchange->log);
    descriptors_give_back(&service->descriptors, &exchange->descriptors);
    return step;
}

static enum step join_sync(struct service *service, struct exchange *exchange,
                           struct exchange *leader)
{
    enum answer answer = write_before_sync(service, exchange, leader);

    if (answer != ANSWER_WRITTEN)
        return conclude(service, exchange, answer, leader->log.error);
    move_days(service, &exchange->batch, &leader->log);
    leader->batch.made_log |= exchange->batch.made_log;
    exchange->next_on_job = leader->next_on_job;
    leader->next_on_job = exchange;
    return wait_empty_handed(service, exchange, STEP_JOB);
}

static struct exchange *find_leader(const struct service *service, const struct log *log)
{
    struct exchange *leader;

    LIST_FOREACH(leader, &service->syncs, batch.sync_link)
        if (strcmp(leader->log.path.text, log->path.text) == 0)
            break;
    return leader;
}

enum step append_batch(struct service *service, struct exchange *exchange)
{
    struct log *log = &exchange->log;

    if (admit_is_barred(service, exchange))
        return STEP_ANSWER;
    if (service->root_error) /* a local root has gone, and is made again */
        return STEP_MOVED;
    struct exchange *leader = find_leader(service, log);
    if (leader)
        return leader->batch.sync_has_started ? wait_empty_handed(service, exchange, STEP_QUEUED)
                                              : join_sync(service, exchange, leader);

    switch (log_try_lock(log)) {
    case LOG_OK:
        return (service->settings->fsync ? lead_sync : write_and_let_go)(service, exchange);
    case LOG_BUSY:
        return log_is_unsettled(log) ? wait_empty_handed(service, exchange, STEP_QUEUED)
                                     : STEP_BUSY;
    case LOG_MISSING:
        return STEP_MOVED;
    default:
        return admit_fail(service, exchange, log->error);
    }
}

/*
 * In a thread. The list goes first, as lines that outlast a power cut without their entry would be
 * written again. What could not be synced is taken back, so that a refused batch is not in the log.
 */
static void sync_or_undo(void *subject)
{
    struct exchange *leader = subject;
    struct log *log = &leader->log;
    bool is_new = leader->batch.unsynced_from == 0;

    leader->job_error = is_new ? note_sync(log) : 0;
    if (!leader->job_error && leader->batch.syncs_list)
        leader->job_error = batch_list_sync(log);
    bool has_new_name = is_new || (leader->batch.syncs_list && leader->batch.made_list);
    if (!leader->job_error && log_sync(log, has_new_name) != LOG_OK)
        leader->job_error = log->error;
    if (!leader->job_error && log_flush(log) != LOG_OK)
        leader->job_error = log->error;
    if (leader->job_error) {
        log_undo(log, leader->batch.unsynced_from);
        leader->batch.is_in_doubt = log->status.st_size > leader->batch.unsynced_from;
    }
}

bool append_is_gathering(const struct service *service)
{
    return !LIST_EMPTY(&service->syncs) && !LIST_FIRST(&service->syncs)->batch.sync_has_started;
}

void append_start_syncs(struct service *service)
{
    for (struct exchange *leader = LIST_FIRST(&service->syncs);
         leader && !leader->batch.sync_has_started; leader = LIST_NEXT(leader, batch.sync_link)) {
        leader->batch.sync_has_started = true;
        leader->log.root = &leader->job_root; /* open if the thread needs it */
        jobs_start(&service->jobs, &leader->job, sync_or_undo, leader);
    }
}

enum step append_follow_sync(struct service *service, struct exchange *exchange)
{
    int error = exchange->job_error;
    enum step step =
        conclude(service, exchange, error ? ANSWER_VOLUME_FAILED : ANSWER_WRITTEN, error);

    if (exchange->next_on_job) {
        exchange->next_on_job->job_error = error;
        exchange->next_on_job->batch.is_in_doubt = exchange->batch.is_in_doubt;
    }
    if (exchange->batch.sync_has_started) {
        LIST_REMOVE(exchange, batch.sync_link);
        let_go(service, &exchange->log, exchange->batch.made_log);
    }
    return step;
}
