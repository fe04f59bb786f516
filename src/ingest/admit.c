#include "ingest/admit.h"

#include <errno.h>
#include <sodium.h>

#include "ingest/ingest.h"
#include "service/volume.h"

enum {
    /* An append needs the log. A sync also needs the root, and one file or directory at a time. */
    DESCRIPTORS_TO_APPEND = 1,
    DESCRIPTORS_TO_SYNC = 3,
    /* A log that Redis has admitted is on the disk within this time. */
    CREATION_MS = 250,
};

enum step admit_fail(struct service *service, struct exchange *exchange, int error)
{
    volume_note_failure(service, &exchange->log, error);
    return exchange_conclude(exchange, ANSWER_VOLUME_FAILED);
}

bool admit_must_stop(struct service *service, struct exchange *exchange)
{
    if (service->disabled)
        exchange_conclude(exchange, ANSWER_DISABLED);
    else if (volume_lacks_root(service))
        admit_fail(service, exchange, service->root_error);
    return exchange->answer != ANSWER_NONE;
}

static bool fits_empty_log(const struct service *service, const struct exchange *exchange)
{
    return exchange->batch.lines.length <= service->settings->max_log_bytes;
}

static enum step open_or_make_log(struct service *service, struct exchange *exchange)
{
    int error = log_try_open(&exchange->log, LOG_CREATE);

    exchange->batch.made_log |= !error;
    if (log_is_failure(error))
        return admit_fail(service, exchange, error);
    /* Someone has a lease on it, or has removed its directory. */
    return error ? STEP_MOVED : STEP_ADMITTED;
}

static enum step find_local_log(struct service *service, struct exchange *exchange)
{
    if (!fits_empty_log(service, exchange))
        return exchange_conclude(exchange, ANSWER_LOG_FULL);
    if (service->root_error == ENOENT)
        service->root_error = root_create(&service->root);
    if (service->root_error)
        return admit_fail(service, exchange, service->root_error);
    return open_or_make_log(service, exchange);
}

/* An ID that was drawn for this request has no log until its batch has been admitted. */
static int open_log(struct exchange *exchange)
{
    if (exchange->batch.identity.is_new && !exchange->batch.has_used_rate)
        return LOG_MISSING;
    return log_try_open(&exchange->log, LOG_WRITE);
}

static enum step ask(struct service *service, struct exchange *exchange, enum admission_kind kind)
{
    limits_ask(&service->limits, &exchange->admission, kind, service->now_us / 1000);
    return STEP_ASKED;
}

enum step admit_find_log(struct service *service, struct exchange *exchange)
{
    struct admission *admission = &exchange->admission;
    struct batch_progress *batch = &exchange->batch;

    if (admit_must_stop(service, exchange))
        return STEP_ANSWER;
    if (batch->is_hosted && !batch->has_used_rate && !batch->is_over_rate)
        batch->is_over_rate =
            limits_still_refuse(&service->limits, admission, service->now_us / 1000);
    if (batch->is_over_rate && !batch->key)
        return exchange_conclude(exchange, ANSWER_RATE_LIMITED);
    if (!descriptors_take(&service->descriptors, &exchange->descriptors,
                          service->settings->fsync ? DESCRIPTORS_TO_SYNC : DESCRIPTORS_TO_APPEND))
        return STEP_QUEUED;
    if (!batch->is_hosted)
        return find_local_log(service, exchange);

    int error = open_log(exchange);
    switch (error) {
    case 0:
        return batch->has_used_rate || batch->is_over_rate ? STEP_ADMITTED
                                                           : ask(service, exchange, ADMIT_BATCH);
    case LOG_MISSING:
        if (batch->is_over_rate)
            return exchange_conclude(exchange, ANSWER_RATE_LIMITED);
        limits_set_address(&service->limits, admission, exchange->request.address);
        admission->question.quota = (struct quota_view){.revision = service->root.revision};
        admission->waited_ms = 0;
        return ask(service, exchange, ADMIT_ASK);
    case LOG_BUSY:
        return STEP_BUSY;
    default:
        return admit_fail(service, exchange, error);
    }
}

static enum step refuse(struct service *service, struct exchange *exchange)
{
    switch (exchange->admission.decision.verdict) {
    case VERDICT_QUOTA_FULL:
        faults_begin(&service->shared->faults, FAULT_QUOTA, "USAGE_MAX_LOGS");
        return exchange_conclude(exchange, ANSWER_QUOTA_FULL);
    case VERDICT_CREATION_LIMITED:
        return exchange_conclude(exchange, ANSWER_CREATION_LIMITED);
    case VERDICT_RATE_LIMITED:
        return exchange_conclude(exchange, ANSWER_RATE_LIMITED);
    default:
        return exchange_conclude(exchange, ANSWER_NO_REDIS);
    }
}

/*
 * Whether a refusal of a new log should wait. Another request of the same visitor may have taken
 * the last slot of the quota, and be making this very log.
 */
static bool may_be_made_by_other_request(const struct service *service,
                                         const struct exchange *exchange)
{
    return !exchange->batch.identity.is_new &&
           exchange->admission.decision.verdict != VERDICT_NO_REDIS &&
           service->now_us - exchange->started_us < (int64_t)CREATION_MS * 1000 &&
           (service->creation.maker || creation_lock_is_taken(&service->root));
}

enum step admit_follow_verdict(struct service *service, struct exchange *exchange)
{
    enum verdict verdict = exchange->admission.decision.verdict;

    if (exchange->admission.question.kind == ADMIT_BATCH) {
        exchange->batch.has_used_rate = verdict == VERDICT_ADMITTED;
        exchange->batch.is_over_rate = verdict == VERDICT_RATE_LIMITED;
        bool may_be_repeat = exchange->batch.is_over_rate && exchange->batch.key;
        return exchange->batch.has_used_rate || may_be_repeat ? STEP_ADMITTED
                                                              : refuse(service, exchange);
    }
    if (verdict == VERDICT_MAY_CREATE || verdict == VERDICT_NEEDS_COUNT)
        return STEP_NEW_LOG;
    if (may_be_made_by_other_request(service, exchange))
        return STEP_QUEUED;
    return open_log(exchange) == LOG_MISSING ? refuse(service, exchange) : STEP_BATCH;
}

static enum step ask_for_slot(struct service *service, struct exchange *exchange)
{
    return ask(service, exchange, exchange->batch.has_used_rate ? ADMIT_RECREATE : ADMIT_CREATE);
}

static enum step count_logs(struct service *service, struct exchange *exchange)
{
    service_count_logs(service, exchange);
    return STEP_JOB;
}

/* Releases the creation lock, and returns `step`. */
static enum step end_creation(struct service *service, enum step step)
{
    creation_lock_release(&service->creation.lock);
    service->creation.maker = NULL;
    return step;
}

/* While logs keep appearing in the root, the lock is passing among workers and is not stuck. */
static enum step wait_for_lock(const struct service *service, struct quota_view *quota)
{
    bool has_moved = quota->revision != service->root.revision;

    quota->revision = service->root.revision;
    return has_moved ? STEP_QUEUED : STEP_BUSY;
}

enum step admit_claim_slot(struct service *service, struct exchange *exchange)
{
    struct creation *creation = &service->creation;
    struct quota_view *quota = &exchange->admission.question.quota;

    if (admit_must_stop(service, exchange))
        return STEP_ANSWER;
    if (limits_claim_refused_since(&service->limits, &exchange->admission))
        /* Ask again, since refusals in a group are quicker than under the lock. */
        return STEP_BATCH;
    if (creation->maker)
        return STEP_QUEUED;
    int error = creation_lock_try(&creation->lock, &service->root);
    if (error)
        return error == EWOULDBLOCK ? wait_for_lock(service, quota)
                                    : admit_fail(service, exchange, error);
    if (open_log(exchange) != LOG_MISSING) /* another request of the visitor has made it */
        return end_creation(service, STEP_BATCH);
    if (!exchange->batch.identity.is_new) {
        enum tombstone_state erased =
            tombstones_find(&creation->lock, &exchange->batch.identity.id, service->stamp.second);
        if (erased != TOMBSTONE_NONE)
            return end_creation(service, ingest_handle_erased_id(service, exchange, erased));
    }

    creation->maker = exchange;
    creation->root = service->root;
    *quota = (struct quota_view){.revision = service->root.revision, .token = creation->lock.token};
    randombytes_buf(&quota->next_token, sizeof quota->next_token);
    quota->counted = service_estimate_logs(service, creation->lock.serial, &quota->logs);
    if (quota->counted && quota->logs < service->settings->max_logs)
        /* An estimate may be too high, so Redis must not refuse later newcomers by it. */
        quota->revision = 0;
    return (service->limits.needs_count && !quota->counted ? count_logs : ask_for_slot)(service,
                                                                                        exchange);
}

enum step admit_claim_with_count(struct service *service, struct exchange *exchange)
{
    struct quota_view *quota = &exchange->admission.question.quota;

    if (exchange->job_error)
        return end_creation(service, admit_fail(service, exchange, exchange->job_error));
    quota->counted = true;
    quota->logs = exchange->counted_logs;
    return ask_for_slot(service, exchange);
}

static enum step fill_slot(struct service *service, struct exchange *exchange)
{
    struct creation *creation = &service->creation;
    uint64_t token = exchange->admission.question.quota.next_token;

    exchange->batch.has_used_rate = true;
    if (admit_must_stop(service, exchange))
        return STEP_ANSWER;
    if (!fits_empty_log(service, exchange))
        return exchange_conclude(exchange, ANSWER_LOG_FULL);
    if (creation->root.device != service->root.device ||
        creation->root.inode != service->root.inode)
        return STEP_MOVED; /* the slot is in a root that has since been replaced */

    int error = creation_lock_announce_log(&creation->lock, token);
    if (error)
        return admit_fail(service, exchange, error);
    enum step step = open_or_make_log(service, exchange);
    /* If this second write fails, the next new log merely has the disk counted again. */
    if (step == STEP_ADMITTED && creation_lock_set_token(&creation->lock, token) == 0)
        faults_end(&service->shared->faults, FAULT_QUOTA);
    return step;
}

enum step admit_make_log(struct service *service, struct exchange *exchange)
{
    enum verdict verdict = exchange->admission.decision.verdict;

    if (verdict == VERDICT_NEEDS_COUNT && !exchange->admission.question.quota.counted)
        return count_logs(service, exchange);
    return end_creation(service, verdict == VERDICT_ADMITTED ? fill_slot(service, exchange)
                                                             : refuse(service, exchange));
}
