#include "base/child.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sysexits.h>
#include <unistd.h>

enum { FIRST_PAUSE_MS = 50, GOOD_RUN_MS = 2000 };

void child_note_start(struct child *child, pid_t pid, uint64_t heartbeat, int64_t now_ms)
{
    *child = (struct child){
        .pid = pid, .started_at_ms = now_ms, .pause_ms = child->pause_ms, .heartbeat = heartbeat};
}

void child_note_exit(struct child *child, int64_t now_ms)
{
    int64_t longer_ms = child->pause_ms > 0 ? 2 * child->pause_ms : FIRST_PAUSE_MS;

    if (longer_ms > CHILD_LONGEST_PAUSE_MS)
        longer_ms = CHILD_LONGEST_PAUSE_MS;
    child->pid = 0;
    child->pause_ms = now_ms - child->started_at_ms >= GOOD_RUN_MS ? 0 : longer_ms;
    child->start_at_ms = now_ms + child->pause_ms;
}

bool child_is_hung(struct child *child, uint64_t heartbeat, int64_t elapsed_ms)
{
    bool beat = heartbeat != child->heartbeat;

    child->has_beaten |= beat;
    child->heartbeat = heartbeat;
    child->silent_ms = beat ? 0 : child->silent_ms + elapsed_ms;
    return child->silent_ms >= CHILD_HUNG_MS;
}

pid_t child_fork(void)
{
    pid_t parent = getpid();
    pid_t pid = fork();

    if (pid == 0 && (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent))
        _exit(EX_OSERR);
    return pid;
}
