#include "tally/scan.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/param.h>

#include "store/taken.h"

enum {
    MAX_THREADS = 16, /* each takes under 1 MiB, and more would only wait for the memory bus */
    FULL_MARGIN_BYTES = 8192, /* about the largest batch of the shipped vocabulary */
    FULL_MARGIN_SHARE = 10,   /* but under a small cap, no more than a tenth of it */
};

/* Threads read logs in parallel, and add their figures under a mutex. */
struct job {
    const struct scan *scan;
    const struct log_list *logs;
    size_t seen_before; /* the first entries of `seen` are from earlier scans, and do not change */
    atomic_size_t next; /* the index of the first log that no thread has begun */
    atomic_bool failed;

    pthread_mutex_t mutex;   /* guards the members below */
    struct section *section; /* its rules do not change */
    struct scan_coverage *coverage;
    struct scan_inodes *seen;
};

static bool is_full(uint64_t bytes, uint64_t max_log_bytes)
{
    return bytes >= max_log_bytes - MIN(FULL_MARGIN_BYTES, max_log_bytes / FULL_MARGIN_SHARE);
}

/*
 * It also fails for a log that would not fit in the ledger. That way every reading reports such a
 * log, and not only reclaim.
 */
static int add_figures(struct job *job, const struct figures *figures)
{
    const struct section *last_used = SLIST_FIRST(job->scan->stored);

    if (last_used && !figures_have_room(&last_used->figures, figures))
        return COUNTERS_FULL;
    return figures_add(&job->section->figures, figures);
}

static void add_log(struct job *job, const struct analyser *analyser, const struct log *log,
                    int error)
{
    struct scan_coverage found = {.logs = 1, .error = error};

    if (!found.error) {
        found.error = add_figures(job, analyser_figures(analyser));
        found.bytes = (uint64_t)log->status.st_size;
        found.full_logs = is_full(found.bytes, job->scan->max_log_bytes);
        found.compacted_logs = analyser_figures(analyser)->numbers[NUMBER_COMPACTED];
    }
    found.unreadable_logs = found.error != 0;
    scan_coverage_add(job->coverage, &found);
    if (found.error == ENOMEM)
        job->failed = true;
}

static int compare_inodes(const void *first, const void *second)
{
    ino_t a = *(const ino_t *)first;
    ino_t b = *(const ino_t *)second;

    return (a > b) - (a < b);
}

static bool was_read_before(const struct job *job, ino_t directory)
{
    return bsearch(&directory, job->seen->inodes, job->seen_before, sizeof directory,
                   compare_inodes);
}

/*
 * It opens the directory first, so that a log that is erased meanwhile is still read with its note.
 */
static void read_log(struct job *job, struct analyser *analyser, const struct log_place *place)
{
    time_t taken_at = taken_name_of(place).time;
    struct root directory = {0};
    struct log log;

    log_init(&log, &directory, LOG_PLACE_LOCAL);
    int error = root_enter(&directory, job->scan->root, place);
    if (error == ENOENT || (!error && was_read_before(job, directory.inode)))
        error = LOG_MISSING;
    if (!error)
        error = analyser_read_log(analyser, &log, taken_at);
    root_close(&directory);
    if (error == LOG_MISSING)
        return;
    pthread_mutex_lock(&job->mutex);
    job->seen->inodes[job->seen->length++] = directory.inode;
    if (!job->failed)
        add_log(job, analyser, &log, error);
    pthread_mutex_unlock(&job->mutex);
}

static void work(struct job *job, struct progress *progress)
{
    struct analyser *analyser =
        analyser_create(job->scan->options, &job->section->rules, job->scan->stored);

    if (!analyser)
        job->failed = true;
    for (size_t index; !job->failed && (index = job->next++) < job->logs->length;) {
        progress_show(progress, index, job->logs->length);
        read_log(job, analyser, &job->logs->places[index]);
    }
    analyser_free(analyser);
}

static void *run_thread(void *job)
{
    work(job, NULL);
    return NULL;
}

static size_t count_cores(void)
{
    cpu_set_t cores;

    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores)
                                                           : MAX_THREADS;
}

bool scan_logs(const struct scan *scan, const struct log_list *logs, struct section *section,
               struct scan_coverage *coverage, struct scan_inodes *seen)
{
    struct job job = {.scan = scan,
                      .logs = logs,
                      .seen_before = seen->length,
                      .mutex = PTHREAD_MUTEX_INITIALIZER,
                      .section = section,
                      .coverage = coverage,
                      .seen = seen};
    pthread_t helpers[MAX_THREADS - 1];
    size_t cores = count_cores();
    size_t threads = MIN(MIN(cores, MAX_THREADS), logs->length);
    size_t started = 0;

    if (logs->length == 0)
        return true;
    ino_t *inodes = reallocarray(seen->inodes, seen->length + logs->length, sizeof *inodes);
    if (!inodes)
        return false;
    seen->inodes = inodes;
    while (started + 1 < threads && pthread_create(&helpers[started], NULL, run_thread, &job) == 0)
        started++;
    work(&job, scan->progress);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
    qsort(inodes, seen->length, sizeof *inodes, compare_inodes);
    progress_clear(scan->progress);
    return !job.failed;
}

void scan_coverage_add(struct scan_coverage *coverage, const struct scan_coverage *more)
{
    count_up(&coverage->logs, more->logs);
    coverage->unreadable_logs += more->unreadable_logs;
    coverage->full_logs += more->full_logs;
    coverage->compacted_logs += more->compacted_logs;
    coverage->bytes += more->bytes;
    if (more->error)
        coverage->error = more->error;
}
