#include <errno.h>
#include <sysexits.h>

#include "base/diag.h"
#include "base/file.h"
#include "base/progress.h"
#include "cli/commands.h"
#include "cli/key_values.h"
#include "cli/parse_option.h"
#include "cli/workspace.h"
#include "retention/compact.h"
#include "store/ledger_file.h"
#include "store/ledger_lock.h"
#include "store/log_list.h"

enum { OPTION_OVER, OPTION_FORMAT };

struct summary {
    struct compact_totals totals;
    uint64_t busy_logs, failed_logs;
    int error; /* why one of those failed */
};

/* On a full disk, borrows the room that is held for the ledger. */
static int compact_with_room(const struct workspace *workspace, struct log_place place,
                             uint64_t over_bytes, struct compact_totals *totals)
{
    const struct root *root = &workspace->root;
    int error = compact_log(root, place, &workspace->schema, over_bytes, totals);
    struct ledger_lock lock;
    struct problem problem;

    if (!file_is_out_of_room(error) || root->is_local ||
        !ledger_lock_acquire(&lock, root, LEDGER_LOCK_EXCLUSIVE, LEDGER_LOCK_TIMEOUT_MS, &problem))
        return error;
    ledger_file_release(root);
    error = compact_log(root, place, &workspace->schema, over_bytes, totals);
    ledger_file_reserve(root);
    ledger_lock_release(&lock);
    return error;
}

static int compact_all(const struct workspace *workspace, uint64_t over_bytes,
                       struct summary *summary)
{
    struct progress progress = {.activity = "Compacting logs"};
    struct log_list logs = {0};
    int error = log_list_add_live(&logs, &workspace->root);

    for (size_t i = 0; !error && i < logs.length; i++) {
        progress_show(&progress, i, logs.length);
        int outcome = compact_with_room(workspace, logs.places[i], over_bytes, &summary->totals);
        summary->busy_logs += outcome == LOG_BUSY;
        if (log_is_failure(outcome)) {
            summary->failed_logs++;
            summary->error = outcome;
        }
    }
    progress_clear(&progress);
    log_list_free(&logs);
    return error;
}

static void print_summary(struct key_values *values, const struct settings *settings,
                          const struct summary *summary)
{
    key_values_begin(values, settings);
    key_values_number(values, "compacted_logs", "Logs compacted", summary->totals.shrunk_logs);
    key_values_bytes(values, "saved_bytes", "Saved", summary->totals.saved_bytes);
    key_values_number(values, "unshrinkable_logs", "Could not shrink",
                      summary->totals.unshrinkable_logs);
    key_values_if_any(values, "busy_logs", "Left, as they were busy", summary->busy_logs);
    key_values_if_any(values, "failed_logs", "Left, after an error", summary->failed_logs);
    key_values_end(values);
}

static int report_trouble(const struct summary *summary)
{
    if (summary->busy_logs > 0)
        diag_error("%ju of the logs stayed locked or open in another process; run compact again",
                   (uintmax_t)summary->busy_logs);
    if (summary->failed_logs == 0)
        return summary->busy_logs > 0 ? EX_TEMPFAIL : EX_OK;
    diag_error("cannot compact %ju of the logs: %s%s", (uintmax_t)summary->failed_logs,
               log_error_text(summary->error),
               file_is_out_of_room(summary->error) ? "; free some room, or run usagelog reclaim"
                                                   : "");
    return EX_IOERR;
}

static int compact(struct workspace *workspace, const struct invocation *invocation)
{
    const struct settings *settings = &workspace->settings;
    uint64_t over_bytes = settings->max_log_bytes / 2;
    struct summary summary = {0};
    struct key_values values;
    struct problem problem;

    if (!parse_option_bytes("--over", invocation->options[OPTION_OVER], &over_bytes) ||
        !key_values_choose_format(&values, invocation->options[OPTION_FORMAT]))
        return EX_USAGE;
    if (!workspace_check_mode(workspace, &problem)) {
        diag_error("%s", problem.text);
        return EX_CONFIG;
    }
    int error = root_refresh(&workspace->root);
    if (!error)
        error = compact_all(workspace, over_bytes, &summary);
    if (error && !root_is_yet_to_be_made(&workspace->root, error))
        return workspace_refuse_root(workspace, error);
    print_summary(&values, settings, &summary);
    return report_trouble(&summary);
}

static int run(const struct invocation *invocation)
{
    return workspace_run(invocation, WORKSPACE_SCHEMA, compact);
}

const struct command compact_command = {
    .name = "compact",
    .summary = "Shrink large logs, and keep their totals",
    .description = "Replaces the lines of a log with one summary for each day and combination of "
                   "fields, so that a full log takes batches again. Totals, active days and the "
                   "log's idle time stay as they were, and so do malformed lines. The order of "
                   "events is lost. It is safe beside a running pool.",
    .options =
        {
            [OPTION_OVER] = {"over", "BYTES",
                             "Compact the logs that are larger than this, such as 65536, 64K or "
                             "5M. The default is half of USAGE_MAX_LOG_BYTES."},
            [OPTION_FORMAT] = KEY_VALUES_FORMAT_OPTION,
        },
    .examples = "usagelog compact\n"
                "usagelog compact --over 0",
    .run = run,
};
