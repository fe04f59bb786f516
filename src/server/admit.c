#include "server/admit.h"

#include <errno.h>
#include <sodium.h>

#include "server/volume.h"
#include "store/creation_lock.h"

static bool fits_empty_log(struct service *service, struct exchange *exchange)
{
    if (exchange->lines.length > service->settings->max_log_bytes)
        exchange_conclude(exchange, ANSWER_LOG_FULL);
    return exchange->stage != STAGE_ANSWER;
}

static void make_log(struct service *service, struct exchange *exchange)
{
    enum log_result result = log_try_open(&exchange->log, LOG_CREATE);

    exchange->made_log |= result == LOG_OK;
    if (result == LOG_OK)
        exchange->stage = STAGE_APPEND;
    else if (result == LOG_FAILED)
        volume_note_failure(service, exchange, exchange->log.error);
    else
        volume_note_busy(service, exchange); /* a lease, or its directory has just gone */
}

static void admit_locally(struct service *service, struct exchange *exchange)
{
    if (!fits_empty_log(service, exchange))
        return;
    if (service->root_error == ENOENT)
        service->root_error = root_create(&service->root);
    if (service->root_error)
        volume_note_failure(service, exchange, service->root_error);
    else
        make_log(service, exchange);
}

/* Opens the log, and returns whether the limits must be asked about the batch. */
static bool find_log(struct service *service, struct exchange *exchange)
{
    enum log_result result =
        exchange->identity.is_new ? LOG_MISSING : log_try_open(&exchange->log, LOG_WRITE);

    exchange->admission = (struct admission){
        .kind = result == LOG_OK ? ADMIT_BATCH : ADMIT_ASK,
        .id = &exchange->identity.id,
        .address = exchange->request.address,
    };
    if (result == LOG_FAILED)
        volume_note_failure(service, exchange, exchange->log.error);
    else if (result == LOG_BUSY)
        volume_note_busy(service, exchange);
    else if (result == LOG_OK && exchange->has_paid)
        exchange->stage = STAGE_APPEND;
    else
        return true;
    return false;
}

static void follow_verdict(struct service *service, struct exchange *exchange)
{
    switch (exchange->admission.verdict) {
    case VERDICT_ADMITTED:
        exchange->has_paid = true;
        exchange->stage = STAGE_APPEND;
        break;
    case VERDICT_MAY_CREATE:
    case VERDICT_NEEDS_COUNT:
        exchange->stage = STAGE_CREATE;
        break;
    case VERDICT_QUOTA_FULL:
        faults_begin(&service->shared->faults, FAULT_QUOTA, "USAGE_MAX_LOGS");
        exchange_conclude(exchange, ANSWER_QUOTA_FULL);
        break;
    case VERDICT_CREATION_LIMITED:
        exchange_conclude(exchange, ANSWER_CREATION_LIMITED);
        break;
    case VERDICT_RATE_LIMITED:
        exchange_conclude(exchange, ANSWER_RATE_LIMITED);
        break;
    case VERDICT_NO_REDIS:
        exchange_conclude(exchange, ANSWER_NO_REDIS);
        break;
    }
}

/* Another request of the same visitor may have made the log since we found it missing. */
static bool was_made_meanwhile(struct exchange *exchange)
{
    if (exchange->identity.is_new || log_try_open(&exchange->log, LOG_WRITE) == LOG_MISSING)
        return false;
    exchange->stage = STAGE_ADMIT;
    return true;
}

static void ask_limits(struct service *service, struct exchange *const *group, size_t count)
{
    struct exchange *asking[LIMITS_MAX_GROUP];
    struct admission *admissions[LIMITS_MAX_GROUP];
    size_t asked = 0;

    for (size_t i = 0; i < count; i++) {
        if (group[i]->stage == STAGE_ADMIT && find_log(service, group[i])) {
            asking[asked] = group[i];
            admissions[asked++] = &group[i]->admission;
        }
    }
    if (asked > 0)
        limits_decide(&service->limits, admissions, asked,
                      &(struct quota_view){.revision = service->root.revision});
    for (size_t i = 0; i < asked; i++)
        if (admissions[i]->kind == ADMIT_BATCH || !was_made_meanwhile(asking[i]))
            follow_verdict(service, asking[i]);
}

/* Returns 0 or an errno value. The disk is counted only when Redis does not trust its own count. */
static int claim_slot(struct service *service, struct admission *admission,
                      struct quota_view *quota)
{
    limits_decide(&service->limits, &admission, 1, quota);
    if (admission->verdict != VERDICT_NEEDS_COUNT)
        return 0;
    int error = root_count_logs(&service->root, &quota->logs);
    quota->counted = true;
    if (!error)
        limits_decide(&service->limits, &admission, 1, quota);
    return error;
}

static void take_slot(struct service *service, struct exchange *exchange,
                      const struct creation_lock *lock, uint64_t token)
{
    int error = creation_lock_set_token(lock, token);

    exchange->has_paid = true;
    if (error) {
        volume_note_failure(service, exchange, error);
        return;
    }
    make_log(service, exchange);
    /* If this second write fails, the next new log merely has the disk counted again. */
    if (exchange->made_log && creation_lock_set_token(lock, token) == 0)
        faults_end(&service->shared->faults, FAULT_QUOTA);
}

static void create_under_lock(struct service *service, struct exchange *exchange,
                              struct creation_lock *lock)
{
    struct quota_view quota = {.revision = service->root.revision, .token = lock->token};

    randombytes_buf(&quota.next_token, sizeof quota.next_token);
    exchange->admission.kind = exchange->has_paid ? ADMIT_CREATE_PAID : ADMIT_CREATE;
    int error = claim_slot(service, &exchange->admission, &quota);
    if (error)
        volume_note_failure(service, exchange, error);
    else if (exchange->admission.verdict != VERDICT_ADMITTED)
        follow_verdict(service, exchange);
    else if (fits_empty_log(service, exchange))
        take_slot(service, exchange, lock, quota.next_token);
}

static void create(struct service *service, struct exchange *exchange)
{
    struct creation_lock lock;
    enum log_result result = creation_lock_try(&lock, &service->root);

    if (result == LOG_FAILED)
        volume_note_failure(service, exchange, lock.error);
    else if (result == LOG_BUSY)
        volume_note_busy(service, exchange);
    else if (!was_made_meanwhile(exchange))
        create_under_lock(service, exchange, &lock);
    creation_lock_release(&lock);
}

/* Each new log is a call to Redis of its own, so a crowd of them is spread over several groups. */
static void create_some(struct service *service, struct exchange *const *group, size_t count)
{
    for (size_t i = 0; i < count && limits_has_time(&service->limits); i++)
        if (group[i]->stage == STAGE_CREATE)
            create(service, group[i]);
}

void admit_group(struct service *service, struct exchange *const *group, size_t count)
{
    bool hosted = service->settings->hosted;

    for (size_t i = 0; i < count; i++) {
        if (!hosted && group[i]->stage == STAGE_ADMIT)
            admit_locally(service, group[i]);
        else if (service->root_error && group[i]->stage > STAGE_PARSE &&
                 group[i]->stage < STAGE_ANSWER)
            volume_note_failure(service, group[i], service->root_error);
    }
    if (!hosted)
        return;
    create_some(service, group, count); /* those left from the last group must get their turn */
    ask_limits(service, group, count);
    create_some(service, group, count);
}
