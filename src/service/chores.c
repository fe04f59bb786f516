#include "service/chores.h"

#include <sys/eventfd.h>

#include "base/clock.h"

enum { IDLE_MS = 10000, STACK_BYTES = 512 * 1024 };

bool chores_init(struct chores *chores)
{
    pthread_condattr_t attributes;

    *chores = (struct chores){.done_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    STAILQ_INIT(&chores->waiting);
    STAILQ_INIT(&chores->done);
    pthread_mutex_init(&chores->mutex, NULL);
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&chores->has_work, &attributes);
    pthread_condattr_destroy(&attributes);
    return chores->done_fd >= 0;
}

/* With the mutex held, which it lets go of for the work itself. */
static void do_next(struct chores *chores)
{
    struct chore *chore = STAILQ_FIRST(&chores->waiting);

    STAILQ_REMOVE_HEAD(&chores->waiting, link);
    pthread_mutex_unlock(&chores->mutex);
    chore->work(chore->subject);
    pthread_mutex_lock(&chores->mutex);
    if (STAILQ_EMPTY(&chores->done))
        eventfd_write(chores->done_fd, 1);
    STAILQ_INSERT_TAIL(&chores->done, chore, link);
    chores->unfinished_count--;
}

/* With the mutex held. False if no chore has come for long. */
static bool wait_for_work(struct chores *chores)
{
    struct timespec deadline = clock_timespec(clock_now_ms() + IDLE_MS);

    while (STAILQ_EMPTY(&chores->waiting))
        if (pthread_cond_timedwait(&chores->has_work, &chores->mutex, &deadline) != 0)
            break;
    return !STAILQ_EMPTY(&chores->waiting);
}

static void *serve(void *argument)
{
    struct chores *chores = argument;

    pthread_mutex_lock(&chores->mutex);
    while (wait_for_work(chores))
        do_next(chores);
    chores->thread_count--;
    pthread_mutex_unlock(&chores->mutex);
    return NULL;
}

static bool add_thread(struct chores *chores)
{
    pthread_attr_t attributes;
    pthread_t thread;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    bool added = pthread_create(&thread, &attributes, serve, chores) == 0;
    pthread_attr_destroy(&attributes);
    return added;
}

void chores_start(struct chores *chores, struct chore *chore, void (*work)(void *), void *subject)
{
    *chore = (struct chore){.work = work, .subject = subject};
    pthread_mutex_lock(&chores->mutex);
    STAILQ_INSERT_TAIL(&chores->waiting, chore, link);
    if (++chores->unfinished_count > chores->thread_count &&
        chores->thread_count < CHORES_MAX_THREADS && add_thread(chores))
        chores->thread_count++;
    if (chores->thread_count == 0)
        do_next(chores);
    pthread_mutex_unlock(&chores->mutex);
    pthread_cond_signal(&chores->has_work);
}

void *chores_take(struct chores *chores)
{
    pthread_mutex_lock(&chores->mutex);
    struct chore *chore = STAILQ_FIRST(&chores->done);
    if (chore)
        STAILQ_REMOVE_HEAD(&chores->done, link);
    if (chore && STAILQ_EMPTY(&chores->done))
        eventfd_read(chores->done_fd, &(eventfd_t){0});
    pthread_mutex_unlock(&chores->mutex);
    return chore ? chore->subject : NULL;
}
