/* The memory that the master and its workers share. Nothing in it is ever locked. */
#pragma once

#include "service/config.h"
#include "service/faults.h"
#include "service/log_ends.h"
#include "service/recount.h"
#include "service/refused_days.h"
#include "service/stats.h"

struct shared {
    struct line_stamp stamp; /* this launch's run_id */
    struct faults faults;
    struct stats stats;
    struct recount_shared recount;
    struct refused_days refused;
    struct log_ends log_ends;
    atomic_ullong config_number; /* odd while the master is writing `config` */
    struct config config;
};

/* NULL on failure. It stays mapped until the process ends. */
struct shared *shared_create(void);

/* For the master. */
void shared_publish(struct shared *shared, const struct config *config);

/*
 * For a worker: a whole copy of the config, to free with config_free, if it is newer than
 * `number`. NULL otherwise.
 */
struct config *shared_fetch(const struct shared *shared, uint64_t *number);
