#include "cli/reading.h"

#include "base/diag.h"

static int read_root(const struct workspace *workspace, struct tally *tally,
                     struct problem *problem)
{
    static const int statuses[] = {
        [TALLY_OK] = EX_OK,
        [TALLY_PARTIAL] = EX_IOERR,
        [TALLY_BAD_LEDGER] = READING_BAD_LEDGER,
        [TALLY_BUSY] = EX_TEMPFAIL,
        [TALLY_FAILED] = EX_IOERR,
    };
    const struct settings *settings = &workspace->settings;
    struct progress progress = {.activity = "Reading logs"};
    int status = statuses[tally_read(tally, settings, &workspace->schema, &progress, problem)];

    if (tally->root_missing && settings->hosted) {
        problem_set(problem, "the root is missing; mount the volume, or correct USAGE_DIR");
        tally->scan_errors = 1;
        status = EX_NOINPUT;
    } else if (tally->root_missing) {
        diag_warning("nothing has been recorded in %s (local mode); for a hosted site, name its "
                     "env file with --env-file",
                     settings->root);
    }
    if (status != EX_OK)
        problem_locate(problem, "%s", settings->root);
    return status;
}

int reading_take(const struct workspace *workspace, struct tally *tally, struct problem *problem)
{
    if (workspace_check_mode(workspace, problem))
        return read_root(workspace, tally, problem);
    *tally = (struct tally){.schema = &workspace->schema, .scan_errors = 1};
    return READING_WRONG_MODE;
}
