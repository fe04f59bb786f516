/*
 * Runs jobs again and again, each in a process of its own. So a slow job delays no other, one that
 * crashes or hangs is tried again, and the memory of a large reading goes back to the system.
 * A job must be safe to kill at any point. It never runs twice at once.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct job {
    const char *name;
    int64_t period_ms;
    int (*run)(void *context);      /* returns an exit status; what it prints is discarded */
    void (*prepare)(void *context); /* before each run, in the schedule's own process */
    /* Optional, and asked every few seconds: whether the job must not wait for its time. */
    bool (*is_urgent)(void *context);
    /* Optional: a job earlier in the array. This one does not start while that one is running. */
    const struct job *after;
    bool runs_only_if_urgent; /* or to try again after a failure */

    /* The schedule's own. Zeroed, the job is due at once. */
    pid_t pid;
    int64_t started_ms;
    int64_t due_ms;
    int64_t asked_ms;
    int64_t pause_ms; /* 0 unless its last run failed */
};

/* Returns after SIGTERM, SIGINT or SIGQUIT, once it has killed the jobs that were running. */
void schedule_run(struct job *jobs, size_t count, void *context);
