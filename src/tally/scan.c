#include "tally/scan.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/param.h>

#include "tally/digest.h"

enum {
    MAX_THREADS = 16, /* each takes under 1 MiB, and more would only wait for the memory bus */
    FULL_MARGIN_BYTES = 8192, /* about the largest batch of the shipped vocabulary */
    FULL_MARGIN_SHARE = 10,   /* but under a small cap, no more than a tenth of it */
};

struct worker {
    const struct scan *scan;
    const struct log_list *logs;
    atomic_size_t *next;       /* the index of the first log that no worker has begun */
    struct progress *progress; /* only the calling thread shows it */
    pthread_t thread;
    struct ledger sums;
    struct scan_coverage coverage;
    bool failed;
};

static bool is_full(uint64_t bytes, uint64_t max_log_bytes)
{
    return bytes >= max_log_bytes - MIN(FULL_MARGIN_BYTES, max_log_bytes / FULL_MARGIN_SHARE);
}

static bool scan_log(struct worker *worker, struct digest *digest, struct log_place place)
{
    struct scan_coverage *coverage = &worker->coverage;
    size_t unknown_room = 0;
    struct log log;

    log_init(&log, worker->scan->root, place);
    enum log_result result = digest_read_log(digest, &log);
    coverage->logs += result != LOG_MISSING;
    if (result == LOG_FAILED) {
        coverage->unreadable_logs++;
        coverage->error = log.error;
    }
    if (result != LOG_OK)
        return true;
    coverage->bytes += (uint64_t)log.status.st_size;
    coverage->full_logs += is_full((uint64_t)log.status.st_size, worker->scan->max_log_bytes);
    coverage->compacted_logs += digest_has_summary(digest);
    return digest_add_to(digest, &worker->sums, &unknown_room);
}

static void *work(void *context)
{
    struct worker *worker = context;
    struct digest *digest = digest_create(worker->scan->schema);

    worker->failed = !digest;
    while (!worker->failed) {
        size_t index = atomic_fetch_add(worker->next, 1);
        if (index >= worker->logs->length)
            break;
        progress_show(worker->progress, index, worker->logs->length);
        worker->failed = !scan_log(worker, digest, worker->logs->places[index]);
    }
    digest_free(digest);
    return NULL;
}

static size_t count_cores(void)
{
    cpu_set_t cores;

    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores)
                                                           : MAX_THREADS;
}

static bool collect(struct worker *worker, struct ledger *sums, struct scan_coverage *coverage)
{
    bool complete = !worker->failed && ledger_merge(sums, &worker->sums);

    coverage->logs += worker->coverage.logs;
    coverage->unreadable_logs += worker->coverage.unreadable_logs;
    coverage->full_logs += worker->coverage.full_logs;
    coverage->compacted_logs += worker->coverage.compacted_logs;
    coverage->bytes += worker->coverage.bytes;
    if (worker->coverage.error)
        coverage->error = worker->coverage.error;
    ledger_free(&worker->sums);
    return complete;
}

bool scan_logs(const struct scan *scan, const struct log_list *logs, struct ledger *sums,
               struct scan_coverage *coverage)
{
    struct worker workers[MAX_THREADS];
    atomic_size_t next = 0;
    size_t cores = count_cores();
    size_t wanted = MIN(MIN(cores, MAX_THREADS), logs->length);
    size_t started = 1; /* the first worker is this thread, so none need start */

    for (size_t i = 0; i < MAX_THREADS; i++)
        workers[i] = (struct worker){.scan = scan, .logs = logs, .next = &next};
    workers[0].progress = scan->progress;
    while (started < wanted &&
           pthread_create(&workers[started].thread, NULL, work, &workers[started]) == 0)
        started++;
    work(&workers[0]);

    bool complete = collect(&workers[0], sums, coverage);
    for (size_t i = 1; i < started; i++) {
        pthread_join(workers[i].thread, NULL);
        complete = collect(&workers[i], sums, coverage) && complete;
    }
    progress_clear(scan->progress);
    return complete;
}
