/*
 * One supervised process: when to start it again, and when to give up on it as hung. A heartbeat is
 * a counter that the process raises for as long as it is working.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum { CHILD_HUNG_MS = 10000, CHILD_LONGEST_PAUSE_MS = 5000 };

/* A zeroed child is due to start at once. */
struct child {
    pid_t pid; /* 0 while it is not running */
    int64_t started_at_ms;
    int64_t start_at_ms;
    int64_t pause_ms;
    bool has_beaten; /* its heartbeat has changed since it started */
    uint64_t heartbeat;
    int64_t silent_ms;
};

void child_note_start(struct child *child, pid_t pid, uint64_t heartbeat, int64_t now_ms);

/*
 * Sets `start_at_ms`. A child that ran for some time starts again at once. Each early exit in a row
 * doubles the pause before the next start.
 */
void child_note_exit(struct child *child, int64_t now_ms);

/* `elapsed_ms` is the time since the last call. */
bool child_is_hung(struct child *child, uint64_t heartbeat, int64_t elapsed_ms);

/* Forks a process that the kernel kills when this one dies. Returns as fork does. */
pid_t child_fork(void);
