/* Lasting faults. The whole pool logs each one once when it begins, and once when it ends. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "base/problem.h"

enum fault {
    FAULT_REDIS,
    FAULT_VOLUME,
    FAULT_LOG, /* the volume is sound, but some log cannot be written */
    FAULT_QUOTA,
    FAULT_NOT_HOSTED,
    FAULT_CONNECTIONS,
    FAULT_STUCK, /* some job does not end */
    FAULT_COUNT,
};

enum { FAULTS_MAX_LOGS = 64, FAULTS_CAUSE_BYTES = 256 };

/* Lives in shared memory. */
struct faults {
    atomic_bool active[FAULT_COUNT];
    atomic_char causes[FAULT_COUNT][FAULTS_CAUSE_BYTES];
    /*
     * For FAULT_LOG: a fingerprint of each log that is failing, or 0, and the last failure's time.
     */
    atomic_ullong failed_logs[FAULTS_MAX_LOGS];
    atomic_llong failed_at_ms;
    atomic_llong stuck_at_ms; /* FAULT_STUCK: when any worker last saw it */
};

void faults_begin(struct faults *faults, enum fault fault, const char *cause);
void faults_end(struct faults *faults, enum fault fault);

/* The fault, with the cause that it last began with. */
void faults_describe(const struct faults *faults, enum fault fault, struct problem *description);

static inline bool faults_active(const struct faults *faults, enum fault fault)
{
    return atomic_load_explicit(&faults->active[fault], memory_order_relaxed);
}
