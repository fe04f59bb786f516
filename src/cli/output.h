/* Where a command's result goes: standard output, or the file that --output names. */
#pragma once

#include <stdio.h>

#include "base/macros.h"

#define OUTPUT_OPTION                                                                              \
    {                                                                                              \
        "output", "FILE", "Replace FILE atomically, with mode 0644, instead of printing."          \
    }

struct output {
    FILE *stream;
    const char *path;
    char *data;
    size_t length;
};

/* `path` is NULL for standard output. Returns a sysexits code, after saying what failed. */
MUST_CHECK int output_open(struct output *output, const char *path);

/* Puts what was written to `stream` in place. Returns a sysexits code likewise. */
MUST_CHECK int output_commit(struct output *output);

/* In place of output_commit: leaves the file as it was. */
void output_discard(struct output *output);
