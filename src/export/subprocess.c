#include "export/subprocess.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/child.h"
#include "base/clock.h"

enum {
    DESCRIPTOR_COUNT = 4, /* the standard three, and the attachment */
    EXIT_POLL_MS = 1,
};

int subprocess_make_file(void)
{
    return memfd_create("usagelog", MFD_CLOEXEC);
}

/* In two steps, since one of the descriptors may have the number that another is to get. */
static bool place_descriptors(int descriptors[DESCRIPTOR_COUNT])
{
    for (int i = 0; i < DESCRIPTOR_COUNT; i++)
        descriptors[i] = fcntl(descriptors[i], F_DUPFD_CLOEXEC, DESCRIPTOR_COUNT);
    for (int i = 0; i < DESCRIPTOR_COUNT; i++)
        if (dup2(descriptors[i], i) < 0)
            return false;
    return true;
}

static void reset_signals(void)
{
    sigset_t none;

    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static _Noreturn void become_program(const struct subprocess *process, int output, int errors)
{
    int descriptors[DESCRIPTOR_COUNT] = {process->input, output, errors, process->attachment};

    setpgid(0, 0);
    reset_signals();
    if (lseek(process->input, 0, SEEK_SET) == 0 && lseek(process->attachment, 0, SEEK_SET) == 0 &&
        place_descriptors(descriptors))
        execvpe(process->arguments[0], process->arguments, process->environment);
    _exit(SUBPROCESS_NOT_FOUND);
}

/* False at the end. What does not fit is read and dropped, so that the program can finish. */
static bool take_output(int fd, struct buffer *output)
{
    char block[4096];
    ssize_t count = TEMP_FAILURE_RETRY(read(fd, block, sizeof block));
    size_t room = output->capacity - output->length;

    if (count > 0)
        buffer_add(output, (struct text){block, (size_t)count < room ? (size_t)count : room});
    return count > 0;
}

static void begin_stopping(struct time_limit *time_limit)
{
    int64_t deadline_ms = clock_now_ms() + time_limit->grace_ms;

    time_limit->stopping = true;
    if (deadline_ms < time_limit->deadline_ms)
        time_limit->deadline_ms = deadline_ms;
}

/* Kills the program's whole group, and returns `error`. */
static int give_up(struct subprocess *process, pid_t pid, int error)
{
    kill(-pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(pid, &process->status, 0));
    return error;
}

/* A program may close its output long before it exits, so the deadline holds after that too. */
static int await_exit(struct subprocess *process, pid_t pid, int output,
                      struct time_limit *time_limit)
{
    setpgid(pid, pid); /* the child does too, and either may be first */
    for (int64_t left_ms; (left_ms = time_limit->deadline_ms - clock_now_ms()) > 0;) {
        struct pollfd watched[] = {
            {.fd = output, .events = POLLIN},
            {.fd = time_limit->stopping ? -1 : time_limit->stop_fd, .events = POLLIN},
        };
        if (poll(watched, COUNT_OF(watched), output < 0 ? EXIT_POLL_MS : (int)left_ms) < 0 &&
            errno != EINTR)
            return give_up(process, pid, errno);
        if (watched[0].revents && !take_output(output, &process->output))
            output = -1;
        pid_t ended = output < 0 ? waitpid(pid, &process->status, WNOHANG) : 0;
        if (ended != 0)
            return ended < 0 ? errno : 0;
        if (watched[1].revents)
            begin_stopping(time_limit);
    }
    return give_up(process, pid, ETIMEDOUT);
}

static int run_with_errors_in(int errors, struct subprocess *process, struct time_limit *time_limit)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) != 0)
        return errno;
    pid_t pid = child_fork();
    int error = errno;
    if (pid == 0)
        become_program(process, ends[1], errors);
    close(ends[1]);
    if (pid > 0)
        error = await_exit(process, pid, ends[0], time_limit);
    close(ends[0]);
    return error;
}

int subprocess_run(struct subprocess *process, struct time_limit *time_limit)
{
    int errors = subprocess_make_file();

    if (errors < 0)
        return errno;
    int error = run_with_errors_in(errors, process, time_limit);
    ssize_t count = pread(errors, process->errors.data, process->errors.capacity, 0);
    process->errors.length = count > 0 ? (size_t)count : 0;
    close(errors);
    return error;
}
