#include "cli/reading.h"

int reading_take(const struct workspace *workspace, struct tally *tally, struct problem *problem)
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
    }
    if (status != EX_OK)
        problem_locate(problem, "%s", settings->root);
    return status;
}
