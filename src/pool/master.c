#include "pool/master.h"

#include <errno.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/child.h"
#include "base/clock.h"
#include "base/diag.h"
#include "pool/preflight.h"
#include "pool/schema_change.h"
#include "pool/systemd.h"
#include "pool/worker.h"

enum {
    TICK_MS = 500,
    STARTING_TICK_MS = 5,
    STOP_MS = 5000, /* longer than a worker gives itself */
};

struct master {
    struct master_plan plan;
    const struct settings *settings;
    bool ready;
    bool stopping;
    int64_t now_ms;
    size_t worker_count;
    struct child workers[SETTINGS_MAX_WORKERS];
    struct child companion;
    /*
     * Not a signal, since a terminal or systemd sends those to the companion too, before the
     * workers have finished.
     */
    int companion_stop_fd;
};

static sigset_t pool_signals(void)
{
    static const int numbers[] = {SIGTERM, SIGINT, SIGQUIT, SIGHUP, SIGCHLD, SIGUSR1, SIGUSR2};
    sigset_t signals;

    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaddset(&signals, numbers[i]);
    return signals;
}

void master_hold_signals(void)
{
    sigset_t signals = pool_signals();

    /* libfcgi puts handlers over ignored signals, so those that must do nothing are blocked. */
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    signal(SIGCHLD, SIG_DFL);
}

/* Returns the signal, or -1 if the time ran out. */
static int wait_for_signal(struct master *master, int64_t timeout_ms)
{
    sigset_t signals = pool_signals();
    struct timespec timeout = clock_timespec(timeout_ms);
    int number = sigtimedwait(&signals, NULL, &timeout);

    master->now_ms = clock_now_ms();
    return number;
}

static uint64_t heartbeat(const struct master *master, size_t index)
{
    return atomic_load(&master->plan.shared->stats.workers[index].heartbeat);
}

static void start_worker(struct master *master, size_t index)
{
    struct child *worker = &master->workers[index];
    uint64_t last_heartbeat = heartbeat(master, index);
    pid_t pid = child_fork();

    if (pid == 0) {
        if (master->plan.ready_fd >= 0)
            close(master->plan.ready_fd);
        _exit(worker_run(master->plan.shared, index, master->plan.listener));
    }
    child_note_start(worker, pid, last_heartbeat, master->now_ms);
    if (pid < 0) {
        diag_warning("cannot start a worker: %s", strerror(errno));
        child_note_exit(worker, master->now_ms);
    }
}

static void start_companion(struct master *master)
{
    const struct master_plan *plan = &master->plan;

    if (master->companion_stop_fd < 0)
        master->companion_stop_fd = eventfd(0, EFD_CLOEXEC);
    pid_t pid = master->companion_stop_fd < 0 ? -1 : child_fork();
    if (pid == 0) {
        if (plan->ready_fd >= 0)
            close(plan->ready_fd);
        close(plan->listener->fd);
        _exit(plan->companion(plan, master->companion_stop_fd));
    }
    child_note_start(&master->companion, pid, 0, master->now_ms);
    if (pid < 0) {
        diag_warning("cannot start the companion: %s", strerror(errno));
        child_note_exit(&master->companion, master->now_ms);
    }
}

static void note_exit(struct master *master, struct child *child, int status)
{
    bool is_worker = child != &master->companion;
    const char *role = is_worker ? "worker" : "companion";
    pid_t pid = child->pid;

    child_note_exit(child, master->now_ms);
    if (master->stopping)
        return;
    atomic_fetch_add(&master->plan.shared->stats.restarts, is_worker);
    if (WIFSIGNALED(status))
        diag_warning("%s %d died of signal %d; starting another", role, pid, WTERMSIG(status));
    else
        diag_warning("%s %d exited with %d; starting another", role, pid, WEXITSTATUS(status));
}

/* Returns how many workers are still running. */
static size_t reap(struct master *master)
{
    size_t running = 0;
    int status;

    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        for (size_t i = 0; i < master->worker_count; i++)
            if (master->workers[i].pid == pid)
                note_exit(master, &master->workers[i], status);
        if (master->companion.pid == pid)
            note_exit(master, &master->companion, status);
    }
    for (size_t i = 0; i < master->worker_count; i++)
        running += master->workers[i].pid > 0;
    return running;
}

/* Returns how long the master may sleep. */
static int64_t supervise(struct master *master, int64_t elapsed_ms)
{
    int64_t sleep_ms = master->ready ? TICK_MS : STARTING_TICK_MS;

    reap(master);
    for (size_t i = 0; i < master->worker_count; i++) {
        struct child *worker = &master->workers[i];
        int64_t wait_ms = worker->start_at_ms - master->now_ms;
        if (worker->pid > 0 && child_is_hung(worker, heartbeat(master, i), elapsed_ms)) {
            diag_warning("worker %d has hung for 10 s; killing it", worker->pid);
            kill(worker->pid, SIGKILL);
            worker->silent_ms = 0;
        } else if (worker->pid == 0 && wait_ms <= 0) {
            start_worker(master, i);
        } else if (worker->pid == 0 && wait_ms < sleep_ms) {
            sleep_ms = wait_ms;
        }
    }
    if (master->plan.companion && master->companion.pid == 0 &&
        master->companion.start_at_ms <= master->now_ms)
        start_companion(master);
    return sleep_ms;
}

static void announce_if_ready(struct master *master)
{
    for (size_t i = 0; i < master->worker_count; i++)
        if (!master->workers[i].has_beaten)
            return;
    master->ready = true;
    diag_info("ready: pid %d, %s mode, %zu workers on %s, root %s", getpid(),
              settings_mode_name(master->settings), master->worker_count,
              master->plan.listener->inherited ? "systemd's socket" : master->settings->listen,
              master->settings->root);
    systemd_notify("READY=1");
    if (master->plan.ready_fd >= 0 && file_write_all(master->plan.ready_fd, TEXT("!")) == 0)
        close(master->plan.ready_fd);
    master->plan.ready_fd = -1;
}

static void reload(struct master *master)
{
    struct shared *shared = master->plan.shared;
    struct problem problem;
    struct config *config = config_load(master->plan.env_file, master->settings, &problem);

    atomic_fetch_add(config ? &shared->stats.reloads : &shared->stats.failed_reloads, 1);
    if (!config) {
        diag_error("reload failed, so the old configuration stays: %s", problem.text);
        return;
    }
    schema_change_warn(&shared->config, config);
    shared_publish(shared, config);
    config_free(config);
    preflight_report_recording(master->settings);
    diag_info("reloaded");
}

static void signal_workers(const struct master *master, int number)
{
    for (size_t i = 0; i < master->worker_count; i++)
        if (master->workers[i].pid > 0)
            kill(master->workers[i].pid, number);
}

static void wait_for_workers(struct master *master, int64_t timeout_ms)
{
    int64_t deadline_ms = master->now_ms + timeout_ms;

    while (reap(master) > 0 && master->now_ms < deadline_ms)
        wait_for_signal(master, deadline_ms - master->now_ms);
}

/* A companion that has not ended in time is killed by the kernel when the master exits. */
static void stop_companion(struct master *master)
{
    int64_t deadline_ms = master->now_ms + MASTER_COMPANION_STOP_MS;

    if (master->companion.pid == 0 || eventfd_write(master->companion_stop_fd, 1) != 0)
        return;
    kill(master->companion.pid, SIGCONT);
    while (master->companion.pid > 0 && master->now_ms < deadline_ms) {
        wait_for_signal(master, deadline_ms - master->now_ms);
        reap(master);
    }
}

static void stop(struct master *master)
{
    systemd_notify("STOPPING=1");
    listener_remove(master->plan.listener);
    signal_workers(master, SIGTERM);
    signal_workers(master, SIGCONT);
    wait_for_workers(master, STOP_MS);
    signal_workers(master, SIGKILL);
    wait_for_workers(master, TICK_MS);
    stop_companion(master);
    diag_info("stopped");
}

/* A worker holds a descriptor for each connection, and one for each batch in flight. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

void master_run(const struct master_plan *plan)
{
    const struct settings *settings = &plan->shared->config.settings;
    struct master master = {
        .plan = *plan,
        .settings = settings,
        .worker_count = settings->workers,
        .now_ms = clock_now_ms(),
        .companion_stop_fd = -1,
    };

    raise_descriptor_limit();
    for (int64_t before_ms = master.now_ms; !master.stopping;) {
        /*
         * Time in which the master did not run, as in a paused machine, is not held against
         * workers.
         */
        int64_t elapsed_ms = master.now_ms - before_ms;
        int64_t sleep_ms = supervise(&master, elapsed_ms < 2 * TICK_MS ? elapsed_ms : TICK_MS);
        if (!master.ready)
            announce_if_ready(&master);
        before_ms = master.now_ms;
        int number = wait_for_signal(&master, sleep_ms);
        if (number == SIGHUP || (plan->watch && watch_has_change(plan->watch, master.now_ms)))
            reload(&master);
        master.stopping = number == SIGTERM || number == SIGINT || number == SIGQUIT;
    }
    stop(&master);
}
