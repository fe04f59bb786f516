#include "pool/detach.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <sysexits.h>
#include <unistd.h>

static int wait_until_ready(pid_t child, int ready)
{
    char byte;
    int status;

    if (read(ready, &byte, 1) == 1)
        return EX_OK;
    if (waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) != EX_OK)
        return WEXITSTATUS(status);
    return EX_SOFTWARE;
}

int detach_from_caller(void)
{
    int ends[2];
    pid_t child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;

    if (child < 0)
        return -1;
    close(ends[child == 0 ? 0 : 1]);
    if (child > 0)
        _exit(wait_until_ready(child, ends[0]));

    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (nothing < 0 || setsid() < 0 || dup2(nothing, STDIN_FILENO) < 0 ||
        dup2(nothing, STDOUT_FILENO) < 0)
        return -1;
    close(nothing);
    return ends[1];
}
