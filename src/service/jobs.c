#include "service/jobs.h"

#include <sys/eventfd.h>

#include "base/clock.h"

enum { IDLE_MS = 10000, STACK_BYTES = 512 * 1024 };

bool jobs_init(struct jobs *jobs)
{
    pthread_condattr_t attributes;

    *jobs = (struct jobs){.done_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    STAILQ_INIT(&jobs->waiting);
    STAILQ_INIT(&jobs->done);
    pthread_mutex_init(&jobs->mutex, NULL);
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&jobs->has_work, &attributes);
    pthread_condattr_destroy(&attributes);
    return jobs->done_fd >= 0;
}

/* Call it with the mutex held. It releases the mutex while the job runs. */
static void do_next(struct jobs *jobs)
{
    struct job *job = STAILQ_FIRST(&jobs->waiting);

    STAILQ_REMOVE_HEAD(&jobs->waiting, link);
    pthread_mutex_unlock(&jobs->mutex);
    job->work(job->subject);
    pthread_mutex_lock(&jobs->mutex);
    if (STAILQ_EMPTY(&jobs->done))
        eventfd_write(jobs->done_fd, 1);
    STAILQ_INSERT_TAIL(&jobs->done, job, link);
    jobs->unfinished_count--;
}

/* Call it with the mutex held. Returns false if no job has come within IDLE_MS. */
static bool wait_for_work(struct jobs *jobs)
{
    struct timespec deadline = clock_timespec(clock_now_ms() + IDLE_MS);

    while (STAILQ_EMPTY(&jobs->waiting))
        if (pthread_cond_timedwait(&jobs->has_work, &jobs->mutex, &deadline) != 0)
            break;
    return !STAILQ_EMPTY(&jobs->waiting);
}

static void *serve(void *argument)
{
    struct jobs *jobs = argument;

    pthread_mutex_lock(&jobs->mutex);
    while (wait_for_work(jobs))
        do_next(jobs);
    jobs->thread_count--;
    pthread_mutex_unlock(&jobs->mutex);
    return NULL;
}

static bool add_thread(struct jobs *jobs)
{
    pthread_attr_t attributes;
    pthread_t thread;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    bool added = pthread_create(&thread, &attributes, serve, jobs) == 0;
    pthread_attr_destroy(&attributes);
    return added;
}

void jobs_start(struct jobs *jobs, struct job *job, void (*work)(void *), void *subject)
{
    *job = (struct job){.work = work, .subject = subject};
    pthread_mutex_lock(&jobs->mutex);
    STAILQ_INSERT_TAIL(&jobs->waiting, job, link);
    if (++jobs->unfinished_count > jobs->thread_count && jobs->thread_count < JOBS_MAX_THREADS &&
        add_thread(jobs))
        jobs->thread_count++;
    if (jobs->thread_count == 0)
        do_next(jobs);
    pthread_mutex_unlock(&jobs->mutex);
    pthread_cond_signal(&jobs->has_work);
}

void *jobs_take(struct jobs *jobs)
{
    pthread_mutex_lock(&jobs->mutex);
    struct job *job = STAILQ_FIRST(&jobs->done);
    if (job)
        STAILQ_REMOVE_HEAD(&jobs->done, link);
    if (job && STAILQ_EMPTY(&jobs->done))
        eventfd_read(jobs->done_fd, &(eventfd_t){0});
    pthread_mutex_unlock(&jobs->mutex);
    return job ? job->subject : NULL;
}
