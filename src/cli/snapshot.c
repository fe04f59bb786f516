#include <stdlib.h>

#include "base/diag.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/reading.h"
#include "store/ledger.h"

enum { OPTION_OUTPUT };

/* The pool has stored the day's last batches, and those that it refused, this long after. */
enum { SETTLING_SECONDS = 60 };

static int write_snapshot(FILE *stream, const struct tally *tally, struct ledger *snapshot)
{
    snapshot->kind = LEDGER_SNAPSHOT;
    snapshot->live_logs = tally->live.logs;
    snapshot->taken_day = (uint64_t)(tally->now - SETTLING_SECONDS) / DATE_DAY_SECONDS;
    struct text text = ledger_format(snapshot);
    if (!text.data) {
        diag_error("out of memory");
        return EX_OSERR;
    }
    fwrite(text.data, 1, text.length, stream);
    free((char *)text.data);
    return EX_OK;
}

static int take_snapshot(struct workspace *workspace, const struct invocation *invocation)
{
    struct output output;
    struct tally tally;
    struct ledger snapshot = {0};
    struct problem problem;
    int status = output_open(&output, invocation->options[OPTION_OUTPUT], workspace->settings.root);

    if (status != EX_OK)
        return status;
    output.mode = 0600;
    status = reading_take_for(&output, "snapshot", workspace,
                              (struct tally_wants){.parts = FIGURES_ALL, .as_stored = &snapshot},
                              &tally, &problem);
    if (status == EX_OK)
        status = write_snapshot(output.stream, &tally, &snapshot);
    else
        diag_error("%s", problem.text);
    ledger_free(&snapshot);
    tally_free(&tally);
    return output_close(&output, status);
}

static int run(const struct invocation *invocation)
{
    if (invocation->options[OPTION_OUTPUT])
        return workspace_run(invocation, WORKSPACE_SCHEMA, take_snapshot);
    diag_error("snapshot needs --output FILE, such as --output europe.snapshot");
    return EX_USAGE;
}

const struct command snapshot_command = {
    .name = "snapshot",
    .summary = "Write this site's figures as one file, for --add elsewhere",
    .description = "Writes the ledger together with the live logs as one file, which counts, "
                   "history and report on another host take with --add. It holds no ID and no time "
                   "of day. A quiet day in it may be one visitor's, so keep it as private as the "
                   "root.\n"
                   "If anything cannot be read, the exit status is not 0 and FILE stays as it was.",
    .options = {[OPTION_OUTPUT] = {"output", "FILE",
                                   "Replace FILE atomically, with mode 0600. Required."}},
    .examples = "usagelog snapshot --output europe.snapshot",
    .run = run,
};
