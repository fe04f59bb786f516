#include "model/machine.h"

#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "unit/support.h"

enum { KILLED = 9 };

time_t machine_now;
static unsigned steps_left; /* 0 if the process is not to die */

static void take_step(void)
{
    if (steps_left > 0 && --steps_left == 0)
        _exit(KILLED);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
time_t time(time_t *now)
{
    if (now)
        *now = machine_now;
    return machine_now;
}

int renameat(int from_directory, const char *from, int to_directory, const char *to)
{
    take_step();
    return (int)syscall(SYS_renameat2, from_directory, from, to_directory, to, 0);
}

int unlinkat(int directory, const char *path, int flags)
{
    take_step();
    return (int)syscall(SYS_unlinkat, directory, path, flags);
}

/* A kill loses nothing that was written, so syncing would only take time. */
int fsync(int fd)
{
    (void)fd;
    take_step();
    return 0;
}

int fdatasync(int fd)
{
    return fsync(fd);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

bool machine_run_until_killed(unsigned step, bool (*work)(const void *), const void *subject)
{
    pid_t pid = fork();
    int status;

    if (pid == 0) {
        steps_left = step;
        _exit(work(subject) ? 0 : 1);
    }
    assert_int_equal(waitpid(pid, &status, 0), pid);
    assert_true(WIFEXITED(status) && (WEXITSTATUS(status) == 0 || WEXITSTATUS(status) == KILLED));
    return WEXITSTATUS(status) == 0;
}
