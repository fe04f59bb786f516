#include "tally/site.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "store/ledger_file.h"
#include "store/ledger_lock.h"
#include "store/refused.h"

/*
 * The root is read again if the ledger's lock file appeared meanwhile. That happens once in a
 * root's life, unless someone deletes the file.
 */
enum { MAX_READINGS = 3 };

/*
 * The taken logs are those that a reclaim has not put in the ledger yet. The ledger's lock does not
 * hold erasing off, so a live log may become a taken one at any moment. That is why those are
 * listed only after the live ones have been read: none is missed, and `seen` keeps any from
 * counting twice.
 */
static int add_logs(struct site *site, const struct scan *scan, struct section *section)
{
    const uint64_t *logs = &section->figures.numbers[NUMBER_LOGS];
    struct log_list live = {0};
    struct log_list taken = {0};
    struct scan_coverage of_taken = {0};
    struct scan_inodes seen = {0};
    int error = log_list_add_live(&live, scan->root);

    if (!error && !scan_logs(scan, &live, section, &site->live, &seen))
        error = ENOMEM;
    uint64_t live_logs = *logs;
    if (!error && !scan->root->is_local)
        error = log_list_add_taken(&taken, scan->root, &site->ledger, false);
    if (!error && !scan_logs(scan, &taken, section, &of_taken, &seen))
        error = ENOMEM;
    site->reclaimed_logs = count_sum(sections_sum(scan->stored, NUMBER_LOGS), *logs - live_logs);
    site->unreadable_logs = of_taken.unreadable_logs + site->live.unreadable_logs;
    if (!site->live.error)
        site->live.error = of_taken.error;
    free(seen.inodes);
    log_list_free(&taken);
    log_list_free(&live);
    return error;
}

/* The ledger's own sections stay as they are, so that threads can look into them. */
static int add_section(struct site *site, struct scan scan)
{
    struct rules rules;
    struct section *section =
        rules_make(&rules, scan.options.schema, NULL) ? section_create(&rules) : NULL;

    if (!section)
        return ENOMEM;
    scan.stored = &site->ledger.sections;
    int error = add_logs(site, &scan, section);
    SLIST_INSERT_HEAD(&site->ledger.sections, section, link);
    return error;
}

static bool read_once(struct site *site, const struct scan *scan, struct problem *problem)
{
    *site = (struct site){0};
    if (scan->root->is_local)
        site->ledger.site = root_fingerprint(scan->root);
    else if (!ledger_file_load(scan->root, &site->ledger, scan->options.parts, problem))
        return false;
    int error = add_section(site, *scan);
    if (!error && scan->options.parts & FIGURES_DATES)
        error = refused_read(scan->root, &site->ledger);
    return !error || FAIL(problem, "cannot read the %s: %s", scan->root->is_local ? "log" : "root",
                          strerror(error));
}

bool site_read_root(struct site *site, const struct scan *scan, struct problem *problem)
{
    *site = (struct site){0};
    if (scan->root->is_local)
        return read_once(site, scan, problem);
    for (int reading = 0; reading < MAX_READINGS; reading++) {
        struct ledger_lock lock;
        if (!ledger_lock_acquire(&lock, scan->root, LEDGER_LOCK_SHARED, LEDGER_LOCK_TIMEOUT_MS,
                                 problem))
            return false;
        bool read = read_once(site, scan, problem);
        bool undisturbed = ledger_lock_has_held(&lock, scan->root);
        ledger_lock_release(&lock);
        if (undisturbed)
            return read;
        ledger_free(&site->ledger);
    }
    return FAIL_AS(problem, EX_TEMPFAIL, "something keeps replacing the ledger's lock");
}

/* It does not wait for the writer of a named pipe. NULL and errno on failure. */
static FILE *open_stream(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    FILE *stream = fd >= 0 && fcntl(fd, F_SETFL, 0) == 0 ? fdopen(fd, "r") : NULL;

    if (fd >= 0 && !stream)
        close(fd);
    return stream;
}

bool site_read_snapshot(struct site *site, const char *path, unsigned parts,
                        struct problem *problem)
{
    struct ledger *snapshot = &site->ledger;
    FILE *stream = open_stream(path);

    *site = (struct site){.ledger.kind = LEDGER_SNAPSHOT};
    if (!stream)
        return FAIL_AS(problem, EX_NOINPUT, "cannot read it: %s", strerror(errno));
    bool parsed = ledger_read(snapshot, stream, parts, problem);
    fclose(stream);
    uint64_t logs = sections_sum(&snapshot->sections, NUMBER_LOGS);
    site->live.logs = snapshot->live_logs;
    site->reclaimed_logs = logs > snapshot->live_logs ? logs - snapshot->live_logs : 0;
    return parsed;
}
