#include "service/recount.h"

#include "base/clock.h"
#include "store/creation_lock.h"
#include "store/survey.h"

enum {
    PAUSE_MS = 1500,
    /* A log that is deleted from within its directory leaves the root's revision as it was. */
    FULL_RECOUNT_MS = 3000,
};

static void publish(struct recount_shared *shared, const struct recount_result *result)
{
    uint64_t version = atomic_load(&shared->version) | 1; /* a killed writer may have left it odd */

    atomic_store(&shared->version, version);
    atomic_thread_fence(memory_order_release);
    shared->result = *result;
    atomic_store(&shared->version, version + 1);
}

struct recount_result recount_latest(const struct recount_shared *shared)
{
    enum { TRIES = 100 };

    for (int tries = 0; tries < TRIES; tries++) {
        uint64_t version = atomic_load(&shared->version);
        struct recount_result result = shared->result;
        atomic_thread_fence(memory_order_acquire);
        if (version % 2 == 0 && atomic_load(&shared->version) == version)
            return result;
    }
    return (struct recount_result){0};
}

static bool is_of(const struct recount_result *result, const struct root *root)
{
    return result->device == root->device && result->inode == root->inode;
}

/*
 * Counting the names in the root is much quicker than looking for the log under each name. It gives
 * an upper bound, which is all that is needed while it is under the quota.
 */
static bool count(const struct root *root, uint64_t max_logs, struct recount_result *result)
{
    struct survey_names names;

    *result = (struct recount_result){.serial = creation_lock_settled_serial(root),
                                      .revision = root->revision,
                                      .device = root->device,
                                      .inode = root->inode};
    if (survey_names(root, &names) != 0)
        return false;
    result->logs = names.ids;
    result->is_exact = names.ids >= max_logs && names.ids >= RECOUNT_FEWEST_LOGS;
    return !result->is_exact || root_count_logs(root, &result->logs) == 0;
}

static bool still_holds(const struct recount *recount, const struct recount_result *result,
                        const struct root *root)
{
    bool depends_on_contents = result->is_exact || result->logs >= recount->max_logs;

    return is_of(result, root) && result->revision == root->revision &&
           (!depends_on_contents || clock_now_ms() - recount->counted_at_ms < FULL_RECOUNT_MS);
}

/* In a thread. */
static void *check_root(void *argument)
{
    struct recount *recount = argument;
    struct recount_result result = recount_latest(recount->shared);
    struct root root;

    root_init(&root, recount->path);
    bool is_known = root_refresh(&root) == 0;
    if (is_known && !still_holds(recount, &result, &root)) {
        is_known = count(&root, recount->max_logs, &result);
        recount->counted_at_ms = clock_now_ms();
    }
    root_close(&root);
    result.checked_at_ms = clock_now_ms();
    publish(recount->shared, is_known ? &result : &(struct recount_result){0});
    recount->due_ms = result.checked_at_ms + PAUSE_MS;
    return NULL;
}

/* The thread ends after each count, since system calls are cheaper in a process with one thread. */
void recount_tick(struct recount *recount, const struct settings *settings, int64_t now_ms)
{
    if (recount->is_running)
        recount->is_running = pthread_tryjoin_np(recount->thread, NULL) != 0;
    if (recount->is_running || now_ms < recount->due_ms || settings->max_logs < RECOUNT_FEWEST_LOGS)
        return;
    memcpy(recount->path, settings->root, sizeof recount->path);
    recount->max_logs = settings->max_logs;
    recount->due_ms = now_ms + PAUSE_MS;
    recount->is_running = pthread_create(&recount->thread, NULL, check_root, recount) == 0;
}

void recount_wait(struct recount *recount, int64_t timeout_ms)
{
    int64_t deadline_ms = clock_now_ms() + timeout_ms;

    while (recount->is_running && clock_now_ms() < deadline_ms) {
        clock_sleep_ms(1);
        recount->is_running = pthread_tryjoin_np(recount->thread, NULL) != 0;
    }
}

bool recount_estimate(const struct recount_result *result, const struct root *root, uint64_t serial,
                      uint64_t max_logs, int64_t now_ms, uint64_t *logs)
{
    /* Huge if an earlier release has scrambled the serial number. */
    uint64_t made = serial - result->serial;

    if (result->logs < RECOUNT_FEWEST_LOGS || !is_of(result, root) ||
        now_ms - result->checked_at_ms > RECOUNT_GOOD_FOR_MS || made >= max_logs)
        return false;
    *logs = result->logs + made;
    return *logs < max_logs ||
           (result->is_exact && made == 0 && result->revision == root->revision);
}
