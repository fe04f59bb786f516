#include "server/append.h"

#include "server/volume.h"
#include "store/note.h"

/* The batches of one group that are for one log. */
struct run {
    struct exchange *exchanges[LIMITS_MAX_GROUP];
    size_t count;
};

static void gather(struct run *run, struct exchange *const *group, size_t count)
{
    run->count = 0;
    for (size_t i = 0; i < count; i++)
        if (group[i]->stage == STAGE_APPEND &&
            strcmp(group[i]->log.path.text, group[0]->log.path.text) == 0)
            run->exchanges[run->count++] = group[i];
}

/* A returning visitor's new log gets its note before its first line. */
static enum log_result append_batch(const struct settings *settings, struct log *log,
                                    const struct exchange *exchange)
{
    const struct visitor_days *days = &exchange->identity.days;

    if (log->status.st_size == 0 && visitor_days_known(days)) {
        log->error = note_write(log, days, settings->fsync);
        if (log->error)
            return LOG_FAILED;
    }
    return log_append(log, exchange->lines, settings->max_log_bytes);
}

static void write_batch(struct service *service, struct log *log, struct exchange *exchange)
{
    enum log_result result = append_batch(service->settings, log, exchange);

    if (result == LOG_FAILED)
        volume_note_failure(service, exchange, log->error);
    else
        exchange_conclude(exchange, result == LOG_FULL ? ANSWER_LOG_FULL : ANSWER_WRITTEN);
    if (result == LOG_OK && identity_keeps_days(service->settings))
        exchange->days_moved =
            recall_add_batch(&service->recall, &service->identifier.keyring,
                             &(struct recall_batch){log, &service->schema, exchange->lines},
                             &exchange->identity.days);
}

/* What could not be synced is taken back, so that a refused batch is not in the log. */
static void sync_run(struct service *service, struct log *log, const struct run *run, off_t start)
{
    stats_beat(service->stats); /* on a slow disk, a whole group's syncs would pass for a hang */
    if (log_sync(log, start == 0) == LOG_OK)
        return;
    log_undo(log, start);
    for (size_t i = 0; i < run->count; i++)
        if (run->exchanges[i]->answer == ANSWER_WRITTEN)
            volume_note_failure(service, run->exchanges[i], log->error);
}

static void write_run(struct service *service, struct log *log, const struct run *run)
{
    off_t start = log->status.st_size;
    bool made_log = false;

    if (service->settings->fsync)
        log_mark_unsettled(log);
    for (size_t i = 0; i < run->count; i++) {
        write_batch(service, log, run->exchanges[i]);
        made_log |= run->exchanges[i]->made_log;
    }
    if (service->settings->fsync && log->status.st_size > start)
        sync_run(service, log, run, start);
    if (log->status.st_size > start)
        volume_note_success(service, log);
    /* A log whose first batch failed would hold a slot of the quota for nothing. */
    if (made_log && log->status.st_size == 0 && service->settings->hosted &&
        log_remove(log) != LOG_OK)
        volume_note_failure(service, run->exchanges[0], log->error);
}

static void append_run(struct service *service, struct exchange *first, const struct run *run)
{
    enum log_result result = log_try_lock(&first->log);

    if (result == LOG_OK) {
        write_run(service, &first->log, run);
        log_close(&first->log);
    } else if (result == LOG_FAILED) {
        volume_note_failure(service, first, first->log.error);
    } else {
        if (result == LOG_MISSING) {
            first->stage = STAGE_ADMIT;
            first->identity.is_new = false;
        }
        volume_note_busy(service, first);
    }
}

void append_group(struct service *service, struct exchange *const *group, size_t count)
{
    struct run run;

    for (size_t i = 0; i < count; i++) {
        if (group[i]->stage != STAGE_APPEND)
            continue;
        gather(&run, group + i, count - i);
        append_run(service, group[i], &run);
    }
}
