#include "retention/schedule.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <sysexits.h>
#include <unistd.h>

#include "base/child.h"
#include "base/clock.h"
#include "base/diag.h"

enum {
    TICK_MS = 250,
    ASK_EVERY_MS = 5000,
    FIRST_PAUSE_MS = 5000,    /* after a failure; it doubles, up to the job's period */
    HUNG_MS = 30 * 60 * 1000, /* as in the systemd units */
};

static void note_end(struct job *job, bool succeeded, const char *cause, int64_t now_ms)
{
    job->pid = 0;
    if (succeeded && job->pause_ms > 0)
        diag_info("%s works again", job->name);
    job->pause_ms = succeeded ? 0 : MIN(MAX(2 * job->pause_ms, FIRST_PAUSE_MS), job->period_ms);
    job->due_ms = succeeded ? job->started_ms + job->period_ms : now_ms + job->pause_ms;
    if (!succeeded)
        diag_warning("%s failed (%s); trying again within %d s", job->name, cause,
                     (int)(job->pause_ms / 1000));
}

static void start(struct job *job, void *context, int64_t now_ms)
{
    job->started_ms = job->asked_ms = now_ms;
    job->prepare(context);
    job->pid = child_fork();
    if (job->pid == 0)
        _exit(freopen("/dev/null", "w", stdout) ? job->run(context) : EX_OSFILE);
    if (job->pid < 0)
        note_end(job, false, strerror(errno), now_ms);
}

static void check_on(struct job *job, int64_t now_ms)
{
    char cause[sizeof "signal 255"];
    int status;

    if (waitpid(job->pid, &status, WNOHANG) != job->pid) {
        if (now_ms - job->started_ms >= HUNG_MS)
            kill(job->pid, SIGKILL);
        return;
    }
    if (WIFSIGNALED(status))
        snprintf(cause, sizeof cause, "signal %d", WTERMSIG(status));
    else
        snprintf(cause, sizeof cause, "exit %d", WEXITSTATUS(status));
    note_end(job, status == 0, cause, now_ms);
}

static bool is_due(struct job *job, void *context, int64_t now_ms)
{
    if (job->after && job->after->pid > 0)
        return false;
    if (now_ms >= job->due_ms && (!job->runs_only_if_urgent || job->pause_ms > 0))
        return true;
    if (!job->is_urgent || now_ms - job->asked_ms < ASK_EVERY_MS)
        return false;
    job->asked_ms = now_ms;
    return job->is_urgent(context);
}

/*
 * Blocks the signals that stop the schedule. The jobs inherit that, so a signal to the whole
 * process group does not kill them first and get logged as a failure.
 */
static sigset_t hold_signals(void)
{
    sigset_t stops;

    sigemptyset(&stops);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGQUIT);
    sigprocmask(SIG_BLOCK, &stops, NULL);
    signal(SIGHUP, SIG_IGN); /* every run reads the settings anew */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    return stops;
}

static void stop(struct job *jobs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (jobs[i].pid > 0)
            kill(jobs[i].pid, SIGKILL);
    for (size_t i = 0; i < count; i++)
        if (jobs[i].pid > 0)
            waitpid(jobs[i].pid, NULL, 0);
}

void schedule_run(struct job *jobs, size_t count, void *context)
{
    sigset_t stops = hold_signals();
    struct timespec tick = clock_timespec(TICK_MS);

    diag_info("ready: pid %d", getpid());
    do {
        int64_t now_ms = clock_now_ms();
        for (struct job *job = jobs; job < jobs + count; job++) {
            if (job->pid > 0)
                check_on(job, now_ms);
            if (job->pid == 0 && is_due(job, context, now_ms))
                start(job, context, now_ms);
        }
    } while (sigtimedwait(&stops, NULL, &tick) < 0);
    stop(jobs, count);
    diag_info("stopped");
}
