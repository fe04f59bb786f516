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

/*
 * For a batch with a batch_id: finds out whether it is a repeat, and lists it if it is to be
 * written. Returns 0 or an errno value.
 */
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
 * Returns 0 or an errno value. With 0, `answer` says whether the batch was written or refused.
 *
 * A repeat adds no lines, but from here on it is treated as a batch that was written. So with
 * USAGE_FSYNC the lines of its first copy are synced before it is answered.
 */
static int write_lines(struct service *service, struct batch_progress *batch, struct log *log,
                       enum answer *answer)
{
    off_t start = log->status.st_size;
    int error = batch->key ? check_and_list(batch, log) : 0;

    *answer = batch->is_over_rate && !batch->is_repeat ? ANSWER_RATE_LIMITED : ANSWER_WRITTEN;
    if (error || batch->is_repeat || batch->is_over_rate)
        return error;
    /* A returning visitor's new log gets its note before its first line. */
    if (start == 0 && visitor_days_known(&batch->identity.days))
        error = note_write(log, &batch->identity.days);
    if (error)
        return error;

    error = log_append(log, batch->lines, service->settings->max_log_bytes);
    batch->is_in_doubt = error && log->status.st_size > start;
    if (error != LOG_FULL)
        return error;
    *answer = ANSWER_LOG_FULL;
    return 0;
}

/* Updates the days in the visitor's cookie, straight after the append. It needs no lock. */
static void move_days(struct service *service, struct batch_progress *batch, const struct log *log)
{
    if (!identity_keeps_days(service->settings))
        return;
    struct written_batch written = {log, &service->schema, batch->lines,
                                    batch->is_repeat ? batch->first_day : day_of(batch->lines),
                                    day_of(batch->lines)};
    batch->days_moved = day_tracker_add_batch(&service->day_tracker, &service->identifier.keyring,
                                              &written, &batch->identity.days);
}

static enum step conclude(struct service *service, struct exchange *exchange, enum answer answer,
                          int error)
{
    if (error)
        return admit_fail(service, exchange, error);
    if (answer == ANSWER_WRITTEN)
        volume_note_success(service, &exchange->log);
    return exchange_conclude(exchange, answer);
}

/*
 * Closes the log. A new hosted log that is still empty is removed, to free its slot of the quota.
 */
static void release_log(struct service *service, struct log *log, bool made_log)
{
    bool is_unused = made_log && log->status.st_size == 0 && !log_place_is_local(&log->place);
    int error = is_unused ? log_remove(log) : 0;

    if (error)
        volume_note_failure(service, log, error);
    log_close(log);
}

/* Removes the lines from `start` on. If any of them stay, the batch is in doubt. */
static void take_back(struct batch_progress *batch, struct log *log, off_t start)
{
    log_undo(log, start);
    batch->is_in_doubt = log->status.st_size > start;
}

static enum step write_without_sync(struct service *service, struct exchange *exchange)
{
    struct batch_progress *batch = &exchange->batch;
    struct log *log = &exchange->log;
    off_t start = log->status.st_size;
    enum answer answer;

    log_ends_recall(&service->shared->log_ends, log);
    int error = write_lines(service, batch, log, &answer);
    if (!error && answer == ANSWER_WRITTEN) {
        error = log_flush(log);
        if (error)
            take_back(batch, log, start);
    }
    log_ends_note(&service->shared->log_ends, log);
    if (!error && answer == ANSWER_WRITTEN) {
        if (identity_keeps_days(service->settings) && !visitor_days_known(&batch->identity.days))
            log_unlock(log); /* move_days is about to read the whole log */
        move_days(service, batch, log);
    }
    enum step step = conclude(service, exchange, answer, error);
    release_log(service, log, batch->made_log);
    return step;
}

/*
 * As write_lines, through the leader's descriptor. It also notes what else the leader's thread must
 * sync: a new log's directory, or the list of batches. For those the thread needs its own root.
 */
static int write_before_sync(struct service *service, struct batch_progress *batch,
                             struct exchange *leader, enum answer *answer)
{
    bool needs_root = leader->log.status.st_size == 0 || batch->key;
    int error = needs_root && leader->job_root.fd < 0 ? service_open_job_root(service, leader) : 0;

    if (!error)
        error = write_lines(service, batch, &leader->log, answer);
    leader->batch.syncs_list |= batch->key && !error && *answer == ANSWER_WRITTEN;
    leader->batch.made_list |= batch->made_list;
    return error;
}

static enum step lead_sync(struct service *service, struct exchange *exchange)
{
    struct log *log = &exchange->log;
    enum answer answer = ANSWER_NONE;

    exchange->batch.unsynced_from = log->status.st_size;
    log_mark_unsettled(log);
    int error = write_before_sync(service, &exchange->batch, exchange, &answer);
    if (error || answer != ANSWER_WRITTEN) {
        enum step step = conclude(service, exchange, answer, error);
        release_log(service, log, exchange->batch.made_log);
        return step;
    }
    move_days(service, &exchange->batch, log);
    LIST_INSERT_HEAD(&service->syncs, exchange, batch.sync_link);
    return STEP_JOB;
}

/*
 * Frees the batch's descriptors, so that many batches that wait for one slow log starve no other.
 */
static enum step wait_without_descriptors(struct service *service, struct exchange *exchange,
                                          enum step step)
{
    log_close(&exchange->log);
    descriptors_give_back(&service->descriptors, &exchange->descriptors);
    return step;
}

static enum step join_sync(struct service *service, struct exchange *exchange,
                           struct exchange *leader)
{
    enum answer answer = ANSWER_NONE;
    int error = write_before_sync(service, &exchange->batch, leader, &answer);

    if (error || answer != ANSWER_WRITTEN)
        return conclude(service, exchange, answer, error);
    move_days(service, &exchange->batch, &leader->log);
    leader->batch.made_log |= exchange->batch.made_log;
    exchange->next_on_job = leader->next_on_job;
    leader->next_on_job = exchange;
    return wait_without_descriptors(service, exchange, STEP_JOB);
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

    if (admit_must_stop(service, exchange))
        return STEP_ANSWER;
    if (service->root_error) /* a local root has gone, and is made again */
        return STEP_MOVED;
    struct exchange *leader = find_leader(service, log);
    if (leader)
        return leader->batch.sync_has_started
                   ? wait_without_descriptors(service, exchange, STEP_QUEUED)
                   : join_sync(service, exchange, leader);

    int error = log_try_lock(log);
    switch (error) {
    case 0:
        return (service->settings->fsync ? lead_sync : write_without_sync)(service, exchange);
    case LOG_BUSY:
        return log_is_unsettled(log) ? wait_without_descriptors(service, exchange, STEP_QUEUED)
                                     : STEP_BUSY;
    case LOG_MISSING:
        return STEP_MOVED;
    default:
        return admit_fail(service, exchange, error);
    }
}

/*
 * Runs in a thread. The list of batches is synced before the log: if a power cut left the lines
 * without their entry in the list, a repeat would be written again. If any sync fails, the lines
 * are removed, so that a batch that is refused is not in the log.
 */
static void sync_or_undo(void *subject)
{
    struct exchange *leader = subject;
    struct log *log = &leader->log;
    bool is_new = leader->batch.unsynced_from == 0;

    int error = is_new ? note_sync(log) : 0;
    if (!error && leader->batch.syncs_list)
        error = batch_list_sync(log);
    bool has_new_name = is_new || (leader->batch.syncs_list && leader->batch.made_list);
    if (!error)
        error = log_sync(log, has_new_name);
    if (!error)
        error = log_flush(log);
    if (error)
        take_back(&leader->batch, log, leader->batch.unsynced_from);
    leader->job_error = error;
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
    enum step step = conclude(service, exchange, ANSWER_WRITTEN, error);

    if (exchange->next_on_job) {
        exchange->next_on_job->job_error = error;
        exchange->next_on_job->batch.is_in_doubt = exchange->batch.is_in_doubt;
    }
    if (exchange->batch.sync_has_started) {
        LIST_REMOVE(exchange, batch.sync_link);
        release_log(service, &exchange->log, exchange->batch.made_log);
    }
    return step;
}
