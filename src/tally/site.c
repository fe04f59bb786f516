#include "tally/site.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

#include "base/file.h"
#include "store/ledger_file.h"
#include "store/ledger_lock.h"

/* A second reading is needed at most once in a root's life, unless someone deletes the lock. */
enum { MAX_READINGS = 3 };

/*
 * The taken logs are those that a reclaim has not put in the ledger yet. The ledger's lock does not
 * hold erasing off, so a live log may become a taken one at any moment. That is why those are
 * listed only after the live ones have been read: none is missed, and `met` keeps any from
 * counting twice.
 */
static int add_logs(struct site *site, const struct scan *scan, bool hosted)
{
    struct figures *figures = &site->ledger.figures;
    uint64_t *logs = &figures->numbers[NUMBER_LOGS];
    struct log_list live = {0};
    struct log_list taken = {0};
    struct scan_coverage of_taken = {0};
    struct scan_inodes met = {0};
    uint64_t in_ledger = *logs;
    int error = log_list_add_live(&live, scan->root, hosted);

    if (!error && !scan_logs(scan, &live, figures, &site->live, &met))
        error = ENOMEM;
    uint64_t live_logs = *logs - in_ledger;
    if (!error && hosted)
        error = log_list_add_taken(&taken, scan->root, &site->ledger, false);
    if (!error && !scan_logs(scan, &taken, figures, &of_taken, &met))
        error = ENOMEM;
    site->reclaimed_logs = *logs - live_logs;
    site->unreadable_logs = of_taken.unreadable_logs + site->live.unreadable_logs;
    if (!site->live.error)
        site->live.error = of_taken.error;
    free(met.inodes);
    log_list_free(&taken);
    log_list_free(&live);
    return error;
}

static bool read_once(struct site *site, const struct scan *scan, bool hosted,
                      struct problem *problem)
{
    *site = (struct site){0};
    if (!hosted)
        site->ledger.site = root_mark(scan->root);
    else if (!ledger_file_load(scan->root, &site->ledger, scan->rules.parts, problem))
        return false;
    int error = add_logs(site, scan, hosted);
    return !error ||
           FAIL(problem, "cannot read the %s: %s", hosted ? "root" : "log", strerror(error));
}

bool site_read_root(struct site *site, const struct scan *scan, bool hosted,
                    struct problem *problem)
{
    *site = (struct site){0};
    if (!hosted)
        return read_once(site, scan, hosted, problem);
    for (int reading = 0; reading < MAX_READINGS; reading++) {
        struct ledger_lock lock;
        if (!ledger_lock_acquire(&lock, scan->root, LEDGER_LOCK_SHARED, LEDGER_LOCK_PATIENCE_MS,
                                 problem))
            return false;
        bool read = read_once(site, scan, hosted, problem);
        bool undisturbed = ledger_lock_has_held(&lock, scan->root);
        ledger_lock_release(&lock);
        if (undisturbed)
            return read;
        ledger_free(&site->ledger);
    }
    return FAIL_AS(problem, EX_TEMPFAIL, "something keeps replacing the ledger's lock");
}

bool site_read_snapshot(struct site *site, const char *path, unsigned parts,
                        struct problem *problem)
{
    struct ledger *snapshot = &site->ledger;
    struct file_content text;
    int error = file_read(AT_FDCWD, path, 0, LEDGER_MAX_BYTES, &text);

    *site = (struct site){.ledger.kind = LEDGER_SNAPSHOT};
    if (error)
        return FAIL_AS(problem, EX_NOINPUT, "cannot read it: %s", strerror(error));
    bool parsed = ledger_parse(snapshot, file_content_text(&text), parts, problem);
    file_content_free(&text);
    site->live.logs = snapshot->live_logs;
    if (snapshot->figures.numbers[NUMBER_LOGS] > snapshot->live_logs)
        site->reclaimed_logs = snapshot->figures.numbers[NUMBER_LOGS] - snapshot->live_logs;
    return parsed;
}
