#include "cli/reading.h"

#include "base/diag.h"
#include "cli/previous_output.h"

struct tally_wants reading_wants(const struct invocation *invocation, unsigned parts)
{
    return (struct tally_wants){.parts = parts,
                                .added = invocation->repeats[0].values,
                                .added_count = invocation->repeats[0].count};
}

static int read_root(const struct workspace *workspace, struct tally_wants wants,
                     struct tally *tally, struct problem *problem)
{
    const struct settings *settings = &workspace->settings;

    wants.progress = &(struct progress){.activity = "Reading logs"};
    if (!tally_read(tally, settings, &workspace->schema, &wants, problem)) {
        if (!tally->refused_addition)
            problem_locate(problem, "%s", settings->root);
        return problem->status;
    }
    if (tally->root_missing && wants.added_count == 0)
        diag_warning("nothing has been recorded in %s (local mode); for a hosted site, name its "
                     "env file with --env-file",
                     settings->root);
    return EX_OK;
}

int reading_take(const struct workspace *workspace, struct tally_wants wants, struct tally *tally,
                 struct problem *problem)
{
    if (workspace_check_mode(workspace, problem))
        return read_root(workspace, wants, tally, problem);
    *tally = (struct tally){.schema = &workspace->schema, .scan_errors = 1};
    return READING_WRONG_MODE;
}

int reading_take_for(const struct output *output, const char *format,
                     const struct workspace *workspace, struct tally_wants wants,
                     struct tally *tally, struct problem *problem)
{
    int status = reading_take(workspace, wants, tally, problem);

    if (status != EX_OK || !tally->empty_root || !previous_output_has_figures(output, format))
        return status;
    bool is_added = tally->empty_root != workspace->settings.root;
    problem_set(problem,
                "%s%.200s holds no log and no ledger, so %.200s keeps its figures; mount the "
                "volume, or to start afresh on purpose, %s",
                is_added ? "--add " : "", tally->empty_root, output->path,
                wants.added_count > 0 ? "leave that root out until it has a log"
                                      : "remove that file");
    tally_free(tally);
    tally->scan_errors = 1;
    tally->root_missing = !is_added;
    tally->refused_addition = is_added;
    return EX_NOINPUT;
}
