#include "server/volume.h"

#include <errno.h>

/* One bad log among good ones is one fault: it ends when that log works, or is long forgotten. */
enum { LOG_FAULT_QUIET_MS = 10 * 60 * 1000 };

/* Enough to tell logs apart, and too little to stand for an ID. */
static uint64_t mark_of(const struct log *log)
{
    uint32_t mark;

    memcpy(&mark, log->place.directory, sizeof mark);
    return mark;
}

int volume_error(const struct service *service)
{
    if (service->root_error == ENOENT && !service->settings->hosted)
        return 0; /* the next batch makes it */
    return service->root_error ? service->root_error : root_check_writable(&service->root);
}

static void begin_log_fault(struct service *service, const struct log *log, const char *cause)
{
    struct faults *faults = &service->shared->faults;

    atomic_store(&faults->failed_log, mark_of(log));
    atomic_store(&faults->failed_at_ms, service->now_us / 1000);
    faults_begin(faults, FAULT_LOG, cause);
}

void volume_note_failure(struct service *service, struct exchange *exchange, int error)
{
    int cause = volume_error(service);

    if (cause)
        faults_begin(&service->shared->faults, FAULT_VOLUME, strerror(cause));
    else
        begin_log_fault(service, &exchange->log, log_error_text(error));
    exchange_conclude(exchange, ANSWER_VOLUME_FAILED);
}

void volume_note_busy(struct service *service, struct exchange *exchange)
{
    if (service->now_us - exchange->started_us < (int64_t)LOG_LOCK_PATIENCE_MS * 1000)
        return;
    begin_log_fault(service, &exchange->log, "a lock has stayed taken for a second");
    exchange_conclude(exchange, ANSWER_LOCK_TAKEN);
}

void volume_note_success(struct service *service, const struct log *log)
{
    struct faults *faults = &service->shared->faults;

    /* A full disk still takes a batch that fits in a log's last block. */
    if (faults_active(faults, FAULT_VOLUME) && volume_error(service) == 0)
        faults_end(faults, FAULT_VOLUME);
    if (faults_active(faults, FAULT_LOG) &&
        (atomic_load(&faults->failed_log) == mark_of(log) ||
         service->now_us / 1000 - atomic_load(&faults->failed_at_ms) > LOG_FAULT_QUIET_MS))
        faults_end(faults, FAULT_LOG);
}
