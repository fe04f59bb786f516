/*
 * A job is work that could keep a worker's event loop waiting, such as a sync or reading much of
 * the disk. Each job gets a thread at once, up to a limit. A thread that has long been idle ends.
 */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <sys/queue.h>

#include "base/macros.h"

enum { JOBS_MAX_THREADS = 128 };

/* The caller owns it, and must not move it between jobs_start and jobs_take. */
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

/* Calls `work` with `subject` in a thread. If no thread can be started, it is called directly. */
void jobs_start(struct jobs *jobs, struct job *job, void (*work)(void *), void *subject);

/* The subject of a job that is done, or NULL. */
void *jobs_take(struct jobs *jobs);
