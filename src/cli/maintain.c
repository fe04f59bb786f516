/* The command maintain: all that a hosted root needs done regularly, as one service. */
#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sysexits.h>
#include <unistd.h>

#include "base/diag.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/parse_option.h"
#include "cli/workspace.h"
#include "retention/reclaim.h"
#include "retention/schedule.h"
#include "store/archive.h"
#include "store/survey.h"

enum {
    OPTION_IDLE,
    OPTION_MAX_AGE,
    OPTION_KEEP,
    OPTION_ARCHIVE,
    OPTION_METRICS,
    OPTION_REPORT,
    OPTION_MARKS,
    OPTION_SEALED,
};

enum {
    MINUTE_MS = 60 * 1000,
    /*
     * Free slots to keep, in minutes' worth of new logs: one minute's may all come at once, and
     * reclaim gets another minute.
     */
    MARGIN_MINUTES = 2,
};

struct maintenance {
    const struct invocation *invocation;
    /* The last settings and schema that loaded; only child processes open its root. */
    struct workspace workspace;
    struct problem warned_of;  /* why a newer one does not load, or empty */
    struct survey_names names; /* in the root */
    uint64_t names_revision;   /* the root's when they were counted, or 0 */
};

struct quota {
    uint64_t keep;       /* what reclaim leaves */
    uint64_t high_water; /* with more logs than this, the free slots are under the margin */
};

static struct quota quota_for(const struct settings *settings, const struct invocation *maintain)
{
    uint64_t margin = MARGIN_MINUTES * settings->max_new_logs_per_minute;
    struct quota quota = {
        .keep = settings->max_logs * 2 / 3,
        .high_water = settings->max_logs > margin ? settings->max_logs - margin : 0,
    };
    uint64_t keep;

    if (text_to_number(text_trim(text_from(maintain->options[OPTION_KEEP])), &keep))
        quota.keep = keep;
    return quota;
}

/*
 * After a bad edit it keeps the last good settings and schema, as the pool does. If it stopped, the
 * quota would fill.
 */
static void reload(void *context)
{
    struct maintenance *maintain = context;
    struct workspace fresh;
    struct problem problem;
    bool is_good =
        workspace_load(&fresh, maintain->invocation->env_file, WORKSPACE_SCHEMA, NULL, &problem) &&
        (fresh.settings.hosted || FAIL(&problem, "SERVER_MODE is no longer true"));

    if (is_good) {
        workspace_replace(&maintain->workspace, &fresh);
        if (maintain->warned_of.text[0])
            diag_info("the settings and the schema load again");
        maintain->warned_of.text[0] = '\0';
    } else if (strcmp(problem.text, maintain->warned_of.text) != 0) {
        diag_warning("%s; keeping the last settings and schema that loaded", problem.text);
        maintain->warned_of = problem;
    }
    workspace_free(&fresh);
}

/* Opens the root, and brings `names` up to date. The caller closes the root, even on failure. */
static bool look_at_root(struct maintenance *maintain, struct root *root)
{
    root_init_from(root, &maintain->workspace.settings);
    if (root_refresh(root) != 0)
        return false;
    if (root->revision != maintain->names_revision)
        maintain->names_revision = survey_names(root, &maintain->names) == 0 ? root->revision : 0;
    return maintain->names_revision != 0;
}

static bool is_crowded(void *context)
{
    struct maintenance *maintain = context;
    struct root root;
    uint64_t logs;

    reload(maintain);
    struct quota quota = quota_for(&maintain->workspace.settings, maintain->invocation);
    uint64_t most = quota.high_water > quota.keep ? quota.high_water : quota.keep;
    bool is_over = look_at_root(maintain, &root) && maintain->names.ids > most &&
                   root_count_logs(&root, &logs) == 0 && logs > most;
    root_close(&root);
    return is_over;
}

static bool has_erased_logs(void *context)
{
    struct maintenance *maintain = context;
    struct root root;
    bool has_some = look_at_root(maintain, &root) && maintain->names.erased > 0;

    root_close(&root);
    return has_some;
}

static struct invocation step_for(const struct command *command, struct maintenance *maintain)
{
    return (struct invocation){.command = command, .loaded = &maintain->workspace};
}

static void set_option(struct invocation *step, const char *name, const char *value)
{
    size_t count = command_option_count(step->command);
    size_t index = 0;

    while (index < count && strcmp(step->command->options[index].name, name) != 0)
        index++;
    assert(index < count);
    step->options[index] = value;
}

static int run_reclaim(void *context)
{
    struct maintenance *maintain = context;
    const char *max_age = maintain->invocation->options[OPTION_MAX_AGE];
    struct invocation reclaim = step_for(&reclaim_command, maintain);
    struct quota quota = quota_for(&maintain->workspace.settings, maintain->invocation);
    uint64_t max_age_seconds = maintain->workspace.settings.max_age_seconds;
    char keep[sizeof "18446744073709551615"];
    char setting[sizeof "18446744073709551615s"];

    snprintf(keep, sizeof keep, "%" PRIu64, quota.keep);
    snprintf(setting, sizeof setting, "%" PRIu64 "s", max_age_seconds);
    if (!max_age && max_age_seconds > 0)
        max_age = setting;
    set_option(&reclaim, "keep", keep);
    set_option(&reclaim, "over", "auto");
    set_option(&reclaim, "idle", maintain->invocation->options[OPTION_IDLE]);
    set_option(&reclaim, "max-age", max_age);
    set_option(&reclaim, "archive", maintain->invocation->options[OPTION_ARCHIVE]);
    return reclaim.command->run(&reclaim);
}

/* A step of its own, so that an erased log need not wait while reclaim reads every other. */
static int run_erasure(void *context)
{
    struct maintenance *maintain = context;
    struct workspace *workspace = &maintain->workspace;
    struct analyser_options gathered =
        analyser_options_for(&workspace->settings, &workspace->schema, FIGURES_ALL);
    struct problem problem;
    int status = workspace_open_hosted(workspace, maintain->invocation);

    if (status != EX_OK || reclaim_erased(&workspace->root, gathered, &problem))
        return status;
    diag_error("cannot delete the erased logs: %s", problem.text);
    return problem.status;
}

static int run_compact(void *context)
{
    struct invocation compact = step_for(&compact_command, context);

    return compact.command->run(&compact);
}

static int run_counts(void *context)
{
    struct maintenance *maintain = context;
    struct invocation counts = step_for(&counts_command, maintain);

    set_option(&counts, "format", "prometheus");
    set_option(&counts, "output", maintain->invocation->options[OPTION_METRICS]);
    return counts.command->run(&counts);
}

static int run_report(void *context)
{
    struct maintenance *maintain = context;
    struct invocation report = step_for(&report_command, maintain);

    set_option(&report, "output", maintain->invocation->options[OPTION_REPORT]);
    set_option(&report, "marks", maintain->invocation->options[OPTION_MARKS]);
    set_option(&report, "sealed", maintain->invocation->options[OPTION_SEALED]);
    return report.command->run(&report);
}

static bool check_archive(const char *path, const struct root *root)
{
    struct problem problem;
    int archive = archive_open(path, root, &problem);

    if (archive < 0)
        diag_error("%s", problem.text);
    else
        close(archive);
    return archive >= 0;
}

/*
 * These are only warnings, because the settings can be corrected while it runs, and old logs must
 * still be deleted meanwhile.
 */
static void warn_of_settings(const struct settings *settings, const struct invocation *invocation,
                             uint64_t max_age_seconds)
{
    struct quota quota = quota_for(settings, invocation);

    if (quota.keep > quota.high_water)
        diag_warning("keeping %" PRIu64 " logs leaves less room than two minutes of new ones take, "
                     "so the quota may fill; lower --keep, or raise USAGE_MAX_LOGS",
                     quota.keep);
    if (settings->max_age_seconds > 0 && max_age_seconds > settings->max_age_seconds)
        diag_warning("--max-age keeps lines for longer than the visitor's page promises; set "
                     "USAGE_MAX_AGE in its place");
    if (invocation->options[OPTION_SEALED] && !settings->history)
        diag_warning("a sealed report has only dated figures, so it is empty while USAGE_HISTORY "
                     "is false");
}

/* Refuses bad options at the start, since they would make every run of a step fail. */
static int check(const struct workspace *workspace, const struct invocation *invocation)
{
    const char *const *options = invocation->options;
    uint64_t number, max_age_seconds = 0;

    if (!parse_option_seconds("--idle", options[OPTION_IDLE], &number) ||
        !parse_option_seconds("--max-age", options[OPTION_MAX_AGE], &max_age_seconds) ||
        !parse_option_count("--keep", options[OPTION_KEEP], &number))
        return EX_USAGE;
    if (!workspace_is_hosted(workspace, invocation))
        return EX_CONFIG;
    if ((options[OPTION_MARKS] || options[OPTION_SEALED]) && !options[OPTION_REPORT]) {
        diag_error("--marks and --sealed are for the report, so they need --report FILE");
        return EX_USAGE;
    }
    if (output_check(options[OPTION_METRICS], workspace->settings.root) != EX_OK ||
        output_check(options[OPTION_REPORT], workspace->settings.root) != EX_OK ||
        (options[OPTION_ARCHIVE] && !check_archive(options[OPTION_ARCHIVE], &workspace->root)))
        return EX_CANTCREAT;
    warn_of_settings(&workspace->settings, invocation, max_age_seconds);
    return EX_OK;
}

static void run_schedule(struct maintenance *maintain)
{
    const char *const *options = maintain->invocation->options;
    struct job jobs[5] = {
        {.name = "reclaim",
         .period_ms = 5 * MINUTE_MS,
         .run = run_reclaim,
         .is_urgent = is_crowded},
        /* Reclaim keeps a large log's visits, and compact does not, so reclaim goes first. */
        {.name = "compact", .period_ms = 5 * MINUTE_MS, .run = run_compact, .after = &jobs[0]},
        {.name = "deleting erased logs",
         .period_ms = 5 * MINUTE_MS,
         .run = run_erasure,
         .is_urgent = has_erased_logs,
         .runs_only_if_urgent = true},
    };
    size_t count = 3;

    if (options[OPTION_METRICS])
        jobs[count++] = (struct job){.name = "counts", .period_ms = MINUTE_MS, .run = run_counts};
    if (options[OPTION_REPORT])
        jobs[count++] =
            (struct job){.name = "report", .period_ms = 60 * MINUTE_MS, .run = run_report};
    for (size_t i = 0; i < count; i++)
        jobs[i].prepare = reload;
    schedule_run(jobs, count, maintain);
}

static int run(const struct invocation *invocation)
{
    struct maintenance maintain = {.invocation = invocation};
    struct problem problem;
    int status = EX_CONFIG;

    if (workspace_load(&maintain.workspace, invocation->env_file, WORKSPACE_SCHEMA, diag_warning,
                       &problem))
        status = check(&maintain.workspace, invocation);
    else
        diag_error("%s", problem.text);
    if (status == EX_OK)
        run_schedule(&maintain);
    workspace_free(&maintain.workspace);
    return status;
}

const struct command maintain_command = {
    .name = "maintain",
    .summary = "Keep a hosted root in order, as one foreground process",
    .description =
        "Runs reclaim and compact at the start and every 5 minutes. It also reclaims within 10 "
        "seconds of the free slots falling under two minutes' worth of new logs, and deletes an "
        "erased log within 15. Hosted mode "
        "only.\n"
        "The settings and the schema are read before each step; after a bad edit it keeps the last "
        "that loaded. A step that fails is logged and tried again. SIGTERM ends it with exit "
        "status 0.",
    .options =
        {
            [OPTION_IDLE] = {"idle", "DURATION", "As for reclaim. The default is 7d."},
            [OPTION_MAX_AGE] = {"max-age", "DURATION",
                                "As for reclaim, so 0 takes every log. The default is "
                                "USAGE_MAX_AGE."},
            [OPTION_KEEP] = {"keep", "N",
                             "As for reclaim. The default is two thirds of USAGE_MAX_LOGS."},
            [OPTION_ARCHIVE] = {"archive", "DIR", "As for reclaim."},
            [OPTION_METRICS] = {"metrics", "FILE",
                                "Write the counts to FILE every minute, for Prometheus."},
            [OPTION_REPORT] = {"report", "FILE", "Write the report to FILE every hour."},
            [OPTION_MARKS] = {"marks", "FILE", "As for report. It is read again each hour."},
            [OPTION_SEALED] = {"sealed", NULL,
                               "As for report. Give it if others can read the report."},
        },
    .examples = "usagelog maintain\n"
                "usagelog maintain --metrics /var/lib/usagelog/usagelog.prom --report usage.html\n"
                "usagelog maintain --report usage.html --sealed --marks releases.txt",
    .run = run,
};
