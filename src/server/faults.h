/* Lasting faults. The whole pool logs each one once when it begins, and once when it ends. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

enum fault {
    FAULT_REDIS,
    FAULT_VOLUME,
    FAULT_LOG, /* the volume is sound, but some log cannot be written */
    FAULT_QUOTA,
    FAULT_NOT_HOSTED,
    FAULT_CONNECTIONS,
    FAULT_COUNT,
};

/* Lives in shared memory. */
struct faults {
    atomic_bool active[FAULT_COUNT];
    atomic_ullong failed_log; /* FAULT_LOG: a mark of the last log that failed, and when it did */
    atomic_llong failed_at_ms;
};

void faults_begin(struct faults *faults, enum fault fault, const char *cause);
void faults_end(struct faults *faults, enum fault fault);

static inline bool faults_active(const struct faults *faults, enum fault fault)
{
    return atomic_load_explicit(&faults->active[fault], memory_order_relaxed);
}
