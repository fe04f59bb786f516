/*
 * Threads for work that may keep a worker waiting: syncs, and reading much of the disk. Each chore
 * gets a thread at once, up to a limit, and a thread that has long been idle ends.
 */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <sys/queue.h>

#include "base/macros.h"

enum { CHORES_MAX_THREADS = 128 };

/* The caller's, but it must not move between chores_start and chores_take. */
struct chore {
    void (*work)(void *subject);
    void *subject;
    STAILQ_ENTRY(chore) link;
};

STAILQ_HEAD(chore_queue, chore);

/* It must last as long as the process, since its threads may. */
struct chores {
    int done_fd; /* readable while chores_take has something to give */
    pthread_mutex_t mutex;
    pthread_cond_t has_work;
    struct chore_queue waiting, done;
    size_t unfinished_count;
    size_t thread_count;
};

MUST_CHECK bool chores_init(struct chores *chores);

/* Has `work` called with `subject`. If no thread can be had at all, that happens here and now. */
void chores_start(struct chores *chores, struct chore *chore, void (*work)(void *), void *subject);

/* The subject of a chore that is done, or NULL. */
void *chores_take(struct chores *chores);
