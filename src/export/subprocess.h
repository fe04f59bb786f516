/*
 * Runs a program to its end, within a deadline. It gets default signals and a process group of its
 * own, out of reach of Ctrl-C, and it dies with its caller.
 */
#pragma once

#include "base/buffer.h"

#define SUBPROCESS_ATTACHMENT_PATH "/dev/fd/3"

enum { SUBPROCESS_NOT_FOUND = 127 };

/* How long to wait for the program, on the monotonic clock. */
struct time_limit {
    int64_t deadline_ms;
    int stop_fd;      /* -1, or one that becomes readable when the caller has to stop */
    int64_t grace_ms; /* how much longer the program may run after that */
    bool stopping;    /* set if stop_fd became readable while the program ran */
};

struct subprocess {
    char *const *arguments; /* the first is looked up in PATH */
    char *const *environment;
    int input;                    /* a file, from its start */
    int attachment;               /* one that it can open as SUBPROCESS_ATTACHMENT_PATH */
    struct buffer output, errors; /* get as much as fits */
    int status;                   /* as from waitpid */
};

/* Makes a file in memory, which never reaches a disk. Returns its descriptor, or -1 with errno. */
MUST_CHECK int subprocess_make_file(void);

/* Returns 0 or an errno value: ETIMEDOUT if the program had to be killed. */
MUST_CHECK int subprocess_run(struct subprocess *process, struct time_limit *time_limit);
