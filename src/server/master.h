/* The master: starts the workers, replaces those that die or hang, reloads, and stops. */
#pragma once

#include "server/listener.h"
#include "server/shared.h"

struct master_plan {
    const char *env_file;
    struct shared *shared;     /* with the first config published */
    struct listener *listener; /* open */
    int ready_fd;              /* gets a byte once the pool serves, and is closed; or -1 */
};

/* Blocks the pool's signals. From then on one that arrives waits for master_run. */
void master_hold_signals(void);

/* Returns once the pool has been told to stop, and has. */
void master_run(const struct master_plan *plan);
