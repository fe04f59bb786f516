/*
 * Where a command's result goes: standard output, or the file that --output names.
 *
 * Commands that write the same file take turns: each has it locked from output_open until it is
 * closed. Open the output before reading the root, so that an older reading can never replace a
 * newer one.
 */
#pragma once

#include <limits.h>
#include <stdio.h>
#include <sys/types.h>

#include "base/file.h"

#define OUTPUT_OPTION                                                                              \
    {                                                                                              \
        "output", "FILE", "Replace FILE atomically, with mode 0644, instead of printing."          \
    }

/* More than the largest output, which has as many combinations as a reading can hold. */
enum { OUTPUT_MAX_BYTES = 256 * 1024 * 1024 };

struct output {
    FILE *stream;
    const char *path;
    mode_t mode; /* 0644, unless the caller changes it */
    char draft_path[PATH_MAX];
};

/*
 * Refuses a path that cannot take a result: anything but a regular file, and a file of a root's
 * own. `path` is NULL for standard output, and `root` is NULL for a command that reads no settings.
 * Returns a sysexits code, after saying what is wrong.
 */
MUST_CHECK int output_check(const char *path, const char *root);

/* Checks the path first. The arguments and the result are as above. */
MUST_CHECK int output_open(struct output *output, const char *path, const char *root);

/* Reads the file that is to be replaced. Returns 0 or an errno value: ENOENT if there is none. */
MUST_CHECK int output_read_previous(const struct output *output, struct file_content *content);

/* Puts what was written to `stream` in place. Returns a sysexits code likewise. */
MUST_CHECK int output_commit(struct output *output);

/* In place of output_commit: leaves the file as it was. */
void output_discard(struct output *output);

/* Commits if `status` is EX_OK, and else discards. Returns the status as it then is. */
MUST_CHECK int output_close(struct output *output, int status);
