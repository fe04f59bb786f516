#include "service/volume.h"

#include <errno.h>

/*
 * All the logs that fail are one fault. It ends when each has been written again, or at the first
 * success after this long without a failure.
 */
enum { LOG_FAULT_QUIET_MS = 10 * 60 * 1000 };

/* FAULT_STUCK ends this long after any worker last reported it. Workers report each second. */
enum { STUCK_QUIET_MS = 3000 };

/* Stands for the logs that do not fit in the list. No log has it, so only time can clear it. */
#define MANY_LOGS UINT64_MAX

/* The first four characters of the ID, which tell logs apart but do not reveal it. Never 0. */
static uint64_t fingerprint_of(const struct log *log)
{
    uint32_t fingerprint;

    memcpy(&fingerprint, log->place.directory, sizeof fingerprint);
    return (uint64_t)fingerprint + 1;
}

bool volume_lacks_root(const struct service *service)
{
    return service->root_error && !root_is_yet_to_be_made(&service->root, service->root_error);
}

int volume_error(const struct service *service)
{
    if (service->root_error)
        return volume_lacks_root(service) ? service->root_error : 0;
    return root_check_writable(&service->root);
}

static bool replace_fingerprint(struct faults *faults, uint64_t old, uint64_t new)
{
    for (size_t i = 0; i < FAULTS_MAX_LOGS; i++)
        if (atomic_load(&faults->failed_logs[i]) == old &&
            atomic_compare_exchange_strong(&faults->failed_logs[i], &(unsigned long long){old},
                                           new))
            return true;
    return false;
}

static void begin_log_fault(struct service *service, const struct log *log, const char *cause)
{
    struct faults *faults = &service->shared->faults;
    uint64_t fingerprint = fingerprint_of(log);

    if (!replace_fingerprint(faults, fingerprint, fingerprint) &&
        !replace_fingerprint(faults, 0, fingerprint))
        atomic_store(&faults->failed_logs[0], MANY_LOGS);
    atomic_store(&faults->failed_at_ms, service->now_us / 1000);
    faults_begin(faults, FAULT_LOG, cause);
}

static void end_log_fault(struct service *service, const struct log *log)
{
    struct faults *faults = &service->shared->faults;
    bool is_quiet =
        service->now_us / 1000 - atomic_load(&faults->failed_at_ms) > LOG_FAULT_QUIET_MS;
    bool is_over = true;

    for (size_t i = 0; i < FAULTS_MAX_LOGS; i++) {
        uint64_t fingerprint = atomic_load(&faults->failed_logs[i]);
        if (fingerprint != 0 && (is_quiet || fingerprint == fingerprint_of(log)))
            atomic_store(&faults->failed_logs[i], 0);
        else if (fingerprint != 0)
            is_over = false;
    }
    if (is_over)
        faults_end(faults, FAULT_LOG);
}

void volume_note_failure(struct service *service, const struct log *log, int error)
{
    int cause = volume_error(service);

    if (cause)
        faults_begin(&service->shared->faults, FAULT_VOLUME, strerror(cause));
    else
        begin_log_fault(service, log, log_error_text(error));
}

void volume_note_delay(struct service *service, const struct exchange *exchange)
{
    begin_log_fault(service, &exchange->log,
                    exchange->answer == ANSWER_LOCK_TAKEN
                        ? "a lock has stayed taken for a second"
                        : "a batch has waited 10 seconds behind others");
}

void volume_note_jobs(struct service *service, bool is_stuck)
{
    struct faults *faults = &service->shared->faults;
    int64_t now_ms = service->now_us / 1000;

    if (is_stuck) {
        atomic_store(&faults->stuck_at_ms, now_ms);
        faults_begin(faults, FAULT_STUCK, "a sync or a read has taken 10 seconds");
    } else if (now_ms - atomic_load(&faults->stuck_at_ms) >= STUCK_QUIET_MS) {
        faults_end(faults, FAULT_STUCK);
    }
}

void volume_note_success(struct service *service, const struct log *log)
{
    struct faults *faults = &service->shared->faults;

    /* A full disk still takes a batch that fits in a log's last block. */
    if (faults_active(faults, FAULT_VOLUME) && volume_error(service) == 0)
        faults_end(faults, FAULT_VOLUME);
    if (faults_active(faults, FAULT_LOG))
        end_log_fault(service, log);
}
