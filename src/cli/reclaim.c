#include <sysexits.h>
#include <unistd.h>

#include "base/diag.h"
#include "cli/commands.h"
#include "cli/key_values.h"
#include "cli/parse_option.h"
#include "cli/workspace.h"
#include "retention/reclaim.h"
#include "store/archive.h"

enum {
    OPTION_IDLE,
    OPTION_MAX_AGE,
    OPTION_OVER,
    OPTION_KEEP,
    OPTION_ARCHIVE,
    OPTION_DRY_RUN,
    OPTION_FORMAT
};

enum { DEFAULT_IDLE_SECONDS = 7 * 24 * 3600 };

static void print_outcome(struct key_values *values, const struct settings *settings,
                          const struct reclaim_request *request,
                          const struct reclaim_outcome *outcome)
{
    bool dry_run = request->dry_run;
    const uint64_t *taken = outcome->taken_logs;

    key_values_begin(values, settings);
    key_values_flag(values, "dry_run", dry_run ? "Dry run, nothing changed" : NULL, dry_run);
    key_values_number(values, "reclaimed_logs", dry_run ? "Logs that would go" : "Logs reclaimed",
                      outcome->logs);
    key_values_if_any(values, "idle_logs", "  idle", taken[PLAN_IDLE]);
    if (request->rules.max_age_seconds != UINT64_MAX)
        key_values_if_any(values, "too_old_logs", "  too old", taken[PLAN_TOO_OLD]);
    if (request->rules.over_bytes != UINT64_MAX)
        key_values_if_any(values, "too_large_logs", "  too large", taken[PLAN_TOO_LARGE]);
    key_values_if_any(values, "one_batch_logs", "  with one batch", taken[PLAN_ONE_BATCH]);
    key_values_if_any(values, "longest_idle_logs", "  longest idle of the rest",
                      taken[PLAN_LONGEST_IDLE]);
    if (outcome->erased_logs > 0)
        key_values_number(values, "erased_logs", "  erased by their visitors",
                          outcome->erased_logs);
    key_values_if_any(values, "resumed_logs", "  left by an earlier run", outcome->resumed_logs);
    key_values_bytes(values, "bytes", "Their size", outcome->bytes);
    key_values_number(values, "events", "Their events", outcome->events);
    key_values_if_any(values, "malformed_lines", "Their malformed lines", outcome->malformed_lines);
    key_values_if_any(values, "unfinished_lines", "Their unfinished lines",
                      outcome->unfinished_lines);
    key_values_number(values, "remaining_logs", "Logs remaining", outcome->remaining_logs);
    key_values_if_any(values, "busy_logs", "Left, as they were busy", outcome->busy_logs);
    key_values_if_any(values, "failed_logs", "Left, after an error", outcome->failed_logs);
    key_values_end(values);
}

static int report_trouble(const struct reclaim_outcome *outcome)
{
    if (outcome->cluttered_directories > 0)
        diag_warning("%ju of the .taken-* directories in the root hold files that are not logs; "
                     "look at those and remove them",
                     (uintmax_t)outcome->cluttered_directories);
    if (outcome->busy_logs > 0)
        diag_error("%ju of the logs stayed locked by another process; run reclaim again",
                   (uintmax_t)outcome->busy_logs);
    if (outcome->failed_logs == 0)
        return outcome->busy_logs > 0 ? EX_TEMPFAIL : EX_OK;
    diag_error("cannot reclaim %ju of the logs, which are kept: %s",
               (uintmax_t)outcome->failed_logs, analyser_error_text(outcome->error));
    return EX_IOERR;
}

static int reclaim_and_report(const struct reclaim_request *request,
                              const struct settings *settings, struct key_values *values)
{
    struct reclaim_outcome outcome;
    struct problem problem;
    bool done = reclaim(request, &outcome, &problem);

    if (outcome.erased_dates)
        diag_warning("USAGE_HISTORY is false, so every date %s erased from the ledger",
                     request->dry_run ? "would be" : "has been");
    if (done || outcome.logs > 0)
        print_outcome(values, settings, request, &outcome);
    if (done)
        return report_trouble(&outcome);
    diag_error("%s (hosted mode): %s", settings->root, problem.text);
    return problem.status;
}

static int open_places(struct workspace *workspace, const struct invocation *invocation,
                       struct reclaim_request *request)
{
    const char *archive = invocation->options[OPTION_ARCHIVE];
    struct problem problem;
    int status = workspace_open_hosted(workspace, invocation);

    if (status != EX_OK || !archive || request->dry_run)
        return status;
    request->archive = archive_open(archive, &workspace->root, &problem);
    if (request->archive < 0)
        diag_error("%s", problem.text);
    return request->archive < 0 ? EX_CANTCREAT : EX_OK;
}

/*
 * "auto" is a quarter of the largest size of a log. compact begins at a half, and loses the visits,
 * so reclaim normally takes a log long before that.
 */
static bool read_size(const char *argument, const struct settings *settings, uint64_t *bytes)
{
    if (!text_equals_any_case(text_trim(text_from(argument)), TEXT("auto")))
        return parse_option_bytes("--over", argument, bytes);
    *bytes = settings->max_log_bytes / 4;
    return true;
}

static int reclaim_root(struct workspace *workspace, const struct invocation *invocation)
{
    const char *const *options = invocation->options;
    struct key_values values;
    struct reclaim_request request = {
        .root = &workspace->root,
        .gathered = analyser_options_for(&workspace->settings, &workspace->schema, FIGURES_ALL),
        .rules = {.now = time(NULL),
                  .idle_seconds = DEFAULT_IDLE_SECONDS,
                  .max_age_seconds = UINT64_MAX,
                  .over_bytes = UINT64_MAX,
                  .keep = UINT64_MAX},
        .archive = -1,
        .dry_run = options[OPTION_DRY_RUN] != NULL,
        .erases_dates = !workspace->settings.history,
        .progress = &(struct progress){.activity = "Reclaiming logs"},
    };

    if (!parse_option_seconds("--idle", options[OPTION_IDLE], &request.rules.idle_seconds) ||
        !parse_option_seconds("--max-age", options[OPTION_MAX_AGE],
                              &request.rules.max_age_seconds) ||
        !read_size(options[OPTION_OVER], &workspace->settings, &request.rules.over_bytes) ||
        !parse_option_count("--keep", options[OPTION_KEEP], &request.rules.keep) ||
        !key_values_choose_format(&values, options[OPTION_FORMAT]))
        return EX_USAGE;
    int status = open_places(workspace, invocation, &request);
    if (status == EX_OK)
        status = reclaim_and_report(&request, &workspace->settings, &values);
    if (request.archive >= 0)
        close(request.archive);
    return status;
}

static int run(const struct invocation *invocation)
{
    return workspace_run(invocation, WORKSPACE_SCHEMA, reclaim_root);
}

const struct command reclaim_command = {
    .name = "reclaim",
    .summary = "Free quota, and keep the counts of the logs that go",
    .description =
        "Adds logs to the ledger in the root and deletes them. No count is lost or "
        "doubled, even if it is killed or runs twice at once, and it is safe beside a "
        "running pool. Hosted mode only.\n"
        "A log whose visit may still go on is left for a later run, unless --idle takes it or "
        "--keep cannot be met otherwise. One that never pauses waits until midnight UTC.",
    .options =
        {
            [OPTION_IDLE] = {"idle", "DURATION",
                             "Take the logs that have not been written for this long, such as 30m, "
                             "12h or 7d. The default is 7d, and 0s takes them all."},
            [OPTION_MAX_AGE] = {"max-age", "DURATION",
                                "Also take the logs whose first event is older than this, such as "
                                "31d."},
            [OPTION_OVER] = {"over", "BYTES",
                             "Also take the logs that are larger than this, such as 2M. With auto, "
                             "it is a quarter of USAGE_MAX_LOG_BYTES."},
            [OPTION_KEEP] = {"keep", "N",
                             "Then take more, until at most N remain: first logs with one batch "
                             "that have been idle for a minute, then the longest idle."},
            [OPTION_ARCHIVE] = {"archive", "DIR",
                                "Also keep each log in DIR, under a random name and with mode "
                                "0600. DIR must be outside the root."},
            [OPTION_DRY_RUN] = {"dry-run", NULL, "Show what would go, and change nothing."},
            [OPTION_FORMAT] = KEY_VALUES_FORMAT_OPTION,
        },
    .examples = "usagelog reclaim --idle 7d --max-age 31d --over auto --keep 700 --dry-run\n"
                "usagelog reclaim --idle 7d --max-age 31d --over auto --keep 700\n"
                "usagelog reclaim --idle 0s --archive /srv/usage-archive",
    .run = run,
};
