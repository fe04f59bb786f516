#include "base/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"

/* As fast as anyone can read. */
enum { INTERVAL_MS = 100 };

void progress_show(struct progress *progress, size_t done, size_t total)
{
    if (!progress || clock_now_ms() < progress->next_ms)
        return;
    progress->next_ms = clock_now_ms() + INTERVAL_MS;
    if (isatty(STDERR_FILENO))
        progress->shown_columns =
            fprintf(stderr, "\r%s: %zu of %zu", progress->activity, done, total);
}

void progress_clear(struct progress *progress)
{
    if (!progress || progress->shown_columns <= 0)
        return;
    fprintf(stderr, "\r%*s\r", progress->shown_columns, "");
    progress->shown_columns = 0;
}
