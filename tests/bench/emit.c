/*
 * Prints the CPU time of one emit through a generated macro, and of a bare open, write and close
 * of a line as long, in nanoseconds. Rounds of the two alternate, and the median counts.
 * Usage: emit FILE, where FILE is beside the log.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "usage_events.h"

enum { ROUNDS = 101, CALLS = 2000 };

static const char line[] = "ts=2026-12-25T09:30:00Z event=report_loaded schema_version=1 "
                           "run_id=3fa9c21e kind=npe source=demo\n";

static double now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static double time_emits(void)
{
    enum usagelog_result expected = usagelog_enabled() ? USAGELOG_WRITTEN : USAGELOG_OFF;
    double start = now_ns();

    for (int i = 0; i < CALLS; i++)
        if (TTNN_VISUALIZER_REPORT_LOADED(TTNN_VISUALIZER_REPORT_LOADED_KIND_NPE,
                                          TTNN_VISUALIZER_REPORT_LOADED_SOURCE_DEMO) != expected)
            exit(EXIT_FAILURE);
    return (now_ns() - start) / CALLS;
}

static double time_bare_writes(const char *path)
{
    double start = now_ns();

    for (int i = 0; i < CALLS; i++) {
        int fd = open(path, O_WRONLY | O_APPEND | O_CREAT, 0600);
        if (fd < 0 || write(fd, line, sizeof line - 1) < 0 || close(fd) != 0)
            exit(EXIT_FAILURE);
    }
    return (now_ns() - start) / CALLS;
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *samples)
{
    qsort(samples, ROUNDS, sizeof *samples, compare);
    return samples[ROUNDS / 2];
}

int main(int argc, char **argv)
{
    double emits[ROUNDS];
    double bare[ROUNDS];

    if (argc != 2)
        return EXIT_FAILURE;
    for (int i = 0; i < ROUNDS; i++) {
        emits[i] = time_emits();
        bare[i] = time_bare_writes(argv[1]);
    }
    printf("%f %f\n", median(emits), median(bare));
    return EXIT_SUCCESS;
}
