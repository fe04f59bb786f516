/* The master: starts the workers, replaces those that die or hang, reloads, and stops. */
#pragma once

#include "config/watch.h"
#include "pool/listener.h"
#include "service/shared.h"

enum { MASTER_COMPANION_STOP_MS = 3000 };

struct master_plan;

/*
 * The companion is one more process beside the workers, such as the exporter. It is started again
 * if it dies. It has the pool's signals blocked, and neither the listener nor `ready_fd`. `stop_fd`
 * becomes readable once the workers have finished; it then has MASTER_COMPANION_STOP_MS to return
 * its exit status.
 */
typedef int master_companion(const struct master_plan *plan, int stop_fd);

struct master_plan {
    const char *env_file;
    struct shared *shared;       /* with the first config published */
    struct listener *listener;   /* open */
    int ready_fd;                /* gets a byte once the pool serves, and is closed; or -1 */
    master_companion *companion; /* or NULL */
    struct watch *watch;         /* started; or NULL, to reload only at SIGHUP */
};

/* Blocks the pool's signals. From then on one that arrives waits for master_run. */
void master_hold_signals(void);

/* Returns once the pool has stopped, after a signal has told it to. */
void master_run(const struct master_plan *plan);
