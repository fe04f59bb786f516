/*
 * Threads for work that may keep a worker waiting: syncs, and reading much of the disk. Each job
 * gets a thread at once, up to a limit, and a thread that has long been idle ends.
 */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <sys/queue.h>

#include "base/macros.h"

enum { JOBS_MAX_THREADS = 128 };

/* The caller's, but it must not move between jobs_start and jobs_take. */
struct job {
    void (*work)(void *subject);
    void *subject;
    STAILQ_ENTRY(job) link;
};

STAILQ_HEAD(job_queue, job);

/* It must last as long as the process, since its threads may. */
struct jobs {
    int done_fd; /* readable while jobs_take has something to give */
    pthread_mutex_t mutex;
    pthread_cond_t has_work;
    struct job_queue waiting, done;
    size_t unfinished_count;
    size_t thread_count;
};

MUST_CHECK bool jobs_init(struct jobs *jobs);

/* Has `work` called with `subject`. If no thread can be had at all, that happens here and now. */
void jobs_start(struct jobs *jobs, struct job *job, void (*work)(void *), void *subject);

/* The subject of a job that is done, or NULL. */
void *jobs_take(struct jobs *jobs);
