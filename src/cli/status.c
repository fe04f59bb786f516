#include <errno.h>
#include <stdio.h>

#include "base/buffer.h"
#include "cli/commands.h"
#include "cli/key_values.h"
#include "cli/reading.h"
#include "cli/site_ping.h"
#include "health/health.h"
#include "limits/redis_probe.h"
#include "pool/ping.h"
#include "store/data_loss.h"
#include "store/ledger_file.h"
#include "store/survey.h"

enum { OPTION_FORMAT, OPTION_STRICT, OPTION_URL, OPTION_NETRC, OPTION_HEADERS };

enum {
    EXIT_PROBLEMS = 1,
    OUTCOMES_MAX_BYTES = 2048, /* every outcome with its count, as one row of the table */
    QUOTA_WARNING_PERCENT = 90,
    LITTLE_ROOM_BYTES = 256 * 1024 * 1024, /* as in conf/alerts.yml */
};

struct checkup {
    struct workspace *workspace;
    const struct settings *settings;
    struct key_values values;
    bool is_off;          /* whether recording is, on this host */
    json_t *diagnosis;    /* the pool's, or NULL */
    struct survey survey; /* empty unless the root is a hosted one */
    struct findings findings;
};

static void check_recording(struct checkup *checkup)
{
    const struct opt_out *opt_out = &checkup->settings->opt_out;
    bool marked = root_is_disabled(&checkup->workspace->root);

    checkup->is_off = opt_out->active || marked ||
                      json_is_false(json_object_get(checkup->diagnosis, "recording"));
    key_values_text(&checkup->values, "recording", "Recording", checkup->is_off ? "off" : "on");
    if (opt_out->active)
        problem_set(findings_add(&checkup->findings, "disabled_by_setting",
                                 "To record, unset it and restart or reload usagelogd."),
                    "recording is off because USAGE_RECORDING_DISABLED is set%s%s",
                    opt_out->unrecognised[0] ? " to the unrecognised value " : "",
                    opt_out->unrecognised);
    if (marked)
        problem_set(findings_add(&checkup->findings, "disabled_by_marker",
                                 "To record, run usagelog enable."),
                    "recording is off because the root holds the file `disabled`");
}

static void check_quota(struct checkup *checkup, uint64_t logs)
{
    uint64_t quota = checkup->settings->max_logs;
    bool full = logs >= quota;

    key_values_number(&checkup->values, "quota", "Quota", quota);
    if (logs * 100 > quota * QUOTA_WARNING_PERCENT)
        problem_set(
            findings_add(
                &checkup->findings, full ? "quota_full" : "quota_nearly_full",
                "See that usagelog-maintain is running, or run usagelog reclaim "
                "--keep %ju, which loses no count. If it fills again, raise USAGE_MAX_LOGS to %ju.",
                (uintmax_t)(quota * 2 / 3), (uintmax_t)health_round_up(2 * logs)),
            "%s%ju of %ju logs are in use%s", full ? "the quota is full: " : "", (uintmax_t)logs,
            (uintmax_t)quota, full ? ", so new visitors are not recorded" : "");
}

static void check_logs(struct checkup *checkup, const struct tally *tally)
{
    struct key_values *values = &checkup->values;

    key_values_number(values, "logs", "Logs", tally->live.logs);
    if (checkup->settings->hosted) {
        check_quota(checkup, tally->live.logs);
        key_values_number(values, "reclaimed_logs", "Reclaimed logs", tally->reclaimed_logs);
    }
    key_values_number(values, "full_logs", "Full logs", tally->live.full_logs);
    key_values_if_any(values, "unreadable_logs", "Unreadable logs", tally->scan_errors);
    key_values_number(values, "malformed_lines", "Malformed lines", tally->malformed_lines);
    key_values_if_any(values, "unfinished_lines", "Lines without an end",
                      tally->numbers[NUMBER_UNFINISHED_LINES]);
    key_values_bytes(values, "bytes", "Size of the logs",
                     tally->live.bytes + checkup->survey.erased_bytes);
    if (tally->live.full_logs > 0)
        problem_set(findings_add(&checkup->findings, "full_logs", "Run usagelog compact."),
                    "%ju of the logs have reached USAGE_MAX_LOG_BYTES, and refuse batches",
                    (uintmax_t)tally->live.full_logs);
    if (tally->malformed_lines > 0)
        problem_set(findings_add(&checkup->findings, "malformed_lines",
                                 "If the application has new events or values, add them to the "
                                 "schema and they will count. Otherwise nothing needs doing."),
                    "%ju of the lines are malformed, and in no total",
                    (uintmax_t)tally->malformed_lines);
    if (tally->future_events > 0)
        problem_set(findings_add(&checkup->findings, "future_dates",
                                 "Check the clocks of this host and of every pool. If they are "
                                 "right now, nothing needs doing."),
                    "%ju of the events are dated after tomorrow, and are read as undated",
                    (uintmax_t)tally->future_events);
}

static void explain_reading(struct checkup *checkup, int status, const struct problem *problem)
{
    if (status == READING_BAD_LEDGER)
        *findings_add(&checkup->findings, "bad_ledger",
                      "Until then counts, report and reclaim stop. Moving the file `ledger` away "
                      "gets them going, without the counts of the reclaimed logs.") = *problem;
    else if (status == READING_WRONG_MODE && checkup->settings->hosted)
        *findings_add(&checkup->findings, "local_log_in_hosted_mode",
                      "Unset SERVER_MODE, or correct USAGE_DIR.") = *problem;
    else if (status == READING_WRONG_MODE)
        *findings_add(&checkup->findings, "hosted_logs_in_local_mode",
                      "Set SERVER_MODE=true, or name the site's env file with --env-file.") =
            *problem;
    else if (status == EX_NOINPUT)
        *findings_add(&checkup->findings, "root_missing", "Until then nothing is recorded.") =
            *problem;
    else if (status == EX_TEMPFAIL)
        *findings_add(&checkup->findings, "ledger_locked", "Let that process finish, or stop it.") =
            *problem;
    else if (status != EX_OK)
        *findings_add(&checkup->findings, "unreadable",
                      "Run this as the root's owner, and see that each events.log is a regular "
                      "file of that user.") = *problem;
}

static void check_retention(struct checkup *checkup)
{
    if (checkup->survey.overdue_logs > 0)
        problem_set(findings_add(&checkup->findings, "retention_overdue",
                                 "See that usagelog-maintain is running, what it has printed, and "
                                 "that no --max-age is longer than USAGE_MAX_AGE."),
                    "%ju of the logs should have been deleted: they have a line that is over a day "
                    "past USAGE_MAX_AGE, or were erased over an hour ago",
                    (uintmax_t)checkup->survey.overdue_logs);
}

/* Reclaim frees a whole log's blocks and inodes, and with the spare it needs no room to do so. */
static const char *choose_cure_for_volume(const struct checkup *checkup,
                                          const struct scan_coverage *live)
{
    bool can_reclaim = checkup->settings->hosted && live->logs > 0;

    if (can_reclaim && !ledger_file_has_spare(&checkup->workspace->root))
        return "Enlarge the volume, or remove other files from it. Once 1 MiB is free, usagelog "
               "reclaim --idle 0s frees all that the logs take, and keeps their counts.";
    if (can_reclaim)
        return "Enlarge the volume, or remove other files from it. To free all that the logs "
               "take, and keep their counts, run usagelog reclaim --idle 0s.";
    if (live->bytes > 0)
        return "Enlarge the volume, or remove other files from it. Then usagelog compact --over 0 "
               "shrinks the log.";
    return "The logs take none of it. Enlarge the volume, or remove other files from it.";
}

static void check_volume(struct checkup *checkup, const struct scan_coverage *live)
{
    const struct root *root = &checkup->workspace->root;
    const char *cure = choose_cure_for_volume(checkup, live);
    uint64_t free_bytes;

    if (root_free_bytes(root, &free_bytes) != 0)
        return;
    key_values_bytes(&checkup->values, "free_bytes", "Free on the volume", free_bytes);
    int error = root_check_writable(root);
    if (error == ENOSPC)
        problem_set(findings_add(&checkup->findings, "volume_full", "%s", cure),
                    "the volume is full%s", free_bytes > 0 ? ": it has no inodes left" : "");
    else if (error && !checkup->diagnosis) /* the pool knows whether its own user can */
        problem_set(findings_add(&checkup->findings, "not_writable",
                                 "If usagelogd runs as this user, correct the mount or the owner."),
                    "this user cannot write to the root: %s", strerror(error));
    else if (free_bytes < LITTLE_ROOM_BYTES)
        problem_set(findings_add(&checkup->findings, "volume_nearly_full", "%s", cure),
                    "the volume has little room left");
}

static void check_ledger(struct checkup *checkup)
{
    enum data_loss loss = data_loss_find(&checkup->workspace->root);

    if (loss == DATA_LOSS_LEDGER_MISSING)
        problem_set(
            findings_add(&checkup->findings, "ledger_missing",
                         "Restore it from a backup before the next reclaim starts a new one. "
                         "To go on without it, remove " DATA_LOSS_MADE_NAME " from the root."),
            "the ledger has gone, so the totals lack every reclaimed log");
    else if (loss == DATA_LOSS_LEDGER_REPLACED)
        problem_set(
            findings_add(&checkup->findings, "ledger_missing",
                         "Restore it from a backup, which drops what was reclaimed since, or "
                         "go on without it. Then remove " DATA_LOSS_LOST_NAME " from the root."),
            "the ledger was lost, and the new one lacks the logs reclaimed before that");
}

static void check_redis(struct checkup *checkup)
{
    struct redis_findings redis;

    redis_examine(checkup->settings, &redis);
    key_values_text(&checkup->values, "redis", "Redis", redis.health == REDIS_DOWN ? "down" : "up");
    if (redis.unchecked.text[0])
        key_values_text(&checkup->values, "redis_unchecked", "Not checked", redis.unchecked.text);
    if (redis.health == REDIS_DOWN)
        problem_set(findings_add(&checkup->findings, "redis_down", "%s", redis.remedy),
                    "no new log can be made, since Redis cannot be used: %s", redis.problem.text);
    else if (redis.health == REDIS_MISCONFIGURED)
        *findings_add(&checkup->findings, "redis_misconfigured", "%s", redis.remedy) =
            redis.problem;
}

/* A local install's pool runs only while the visualizer does. */
static void check_pool(struct checkup *checkup, enum ping_result result,
                       const struct problem *problem)
{
    static const char *const states[] = {[PING_ANSWERED] = "up",
                                         [PING_NO_POOL] = "down",
                                         [PING_FORBIDDEN] = "unknown",
                                         [PING_NOT_UNDERSTOOD] = "up"};

    key_values_text(&checkup->values, "pool", "Pool", states[result]);
    if (result == PING_NO_POOL && checkup->settings->hosted)
        *findings_add(&checkup->findings, "pool_down",
                      "Nothing is recorded here. Start usagelogd; usagelogd --check says what "
                      "stops it.") = *problem;
    else if (result == PING_FORBIDDEN)
        *findings_add(&checkup->findings, "pool_not_asked",
                      "Run this as root, or as a user who may open the pool's socket.") = *problem;
    else if (result == PING_NOT_UNDERSTOOD)
        *findings_add(&checkup->findings, "pool_not_asked", "Restart usagelogd.") = *problem;
}

static void print_outcomes(struct checkup *checkup)
{
    json_t *outcomes = json_object_get(checkup->diagnosis, "outcomes");
    char storage[OUTCOMES_MAX_BYTES] = "";
    struct buffer list = {.data = storage, .capacity = sizeof storage - 1};
    const char *name;
    const json_t *count;

    if (checkup->values.is_json) {
        key_values_json(&checkup->values, "recent_outcomes",
                        outcomes ? json_incref(outcomes) : json_object());
        return;
    }
    json_object_foreach(outcomes, name, count) {
        if (json_integer_value(count) != 0)
            buffer_printf(&list, "%s%" JSON_INTEGER_FORMAT " %s", list.length > 0 ? ", " : "",
                          json_integer_value(count), name);
    }
    key_values_text(&checkup->values, NULL, "Last 15 minutes",
                    list.length > 0 ? storage : "no requests");
}

static void add_pools_findings(struct checkup *checkup)
{
    const json_t *problems = json_object_get(checkup->diagnosis, "problems");
    struct findings pools = {0};

    for (size_t i = 0; i < json_array_size(problems); i++) {
        const char *name, *what, *remedy;
        if (json_unpack(json_array_get(problems, i), "{ss ss ss}", "name", &name, "problem", &what,
                        "remedy", &remedy) == 0)
            problem_set(findings_add(&pools, name, "%s", remedy), "%s", what);
    }
    findings_merge(&checkup->findings, &pools);
}

static void check_site(struct checkup *checkup, const struct site_access *site)
{
    struct site_ping result = {0};

    site_ping(site, &result);
    key_values_text(&checkup->values, "site", "Through the site",
                    result.state ? result.state : "failing");
    if (result.state && strcmp(result.state, "disabled") == 0 && !checkup->is_off)
        problem_set(
            findings_add(&checkup->findings, "disabled_elsewhere", "Run this on that pool's host."),
            "recording is on here, but off in the pool that answers this URL");
    findings_merge(&checkup->findings, &result.failures);
    findings_merge(&checkup->findings, &result.warnings);
}

/* Returns the reading's exit status. */
static int check_host(struct checkup *checkup)
{
    struct workspace *workspace = checkup->workspace;
    bool is_hosted = checkup->settings->hosted;
    struct tally tally;
    struct problem problem, pool_problem;
    int status =
        reading_take(workspace, (struct tally_wants){.parts = FIGURES_DATES}, &tally, &problem);
    bool has_root = root_refresh(&workspace->root) == 0;
    enum ping_result asked =
        ping_for_diagnosis(checkup->settings, &checkup->diagnosis, &pool_problem);

    if (has_root && is_hosted &&
        survey_logs(&workspace->root, checkup->settings->max_age_seconds, time(NULL),
                    &checkup->survey) != 0)
        checkup->survey = (struct survey){0}; /* the reading has failed likewise, and says why */
    key_values_begin(&checkup->values, checkup->settings);
    explain_reading(checkup, status, &problem);
    check_recording(checkup);
    if (status == EX_OK || tally.live.logs > 0)
        check_logs(checkup, &tally);
    if (has_root)
        check_volume(checkup, &tally.live);
    if (has_root && is_hosted) {
        check_ledger(checkup);
        check_retention(checkup);
    }
    if (is_hosted)
        check_redis(checkup);
    check_pool(checkup, asked, &pool_problem);
    if (checkup->diagnosis) {
        print_outcomes(checkup);
        add_pools_findings(checkup);
    }
    tally_free(&tally);
    return status;
}

static int show_status(struct workspace *workspace, const struct invocation *invocation)
{
    const char *const *options = invocation->options;
    struct checkup checkup = {.workspace = workspace, .settings = &workspace->settings};
    struct site_options given = {options[OPTION_URL], options[OPTION_NETRC],
                                 options[OPTION_HEADERS]};
    struct site_access site;

    if (!key_values_choose_format(&checkup.values, options[OPTION_FORMAT]))
        return EX_USAGE;
    int status = site_access_read(&site, given, checkup.settings);
    if (status == EX_OK) {
        status = check_host(&checkup);
        if (given.url)
            check_site(&checkup, &site);
        findings_print(&checkup.findings, &checkup.values);
        key_values_end(&checkup.values);
    }
    site_access_wipe(&site);
    json_decref(checkup.diagnosis);
    return options[OPTION_STRICT] && checkup.findings.count > 0 ? EXIT_PROBLEMS : status;
}

static int run(const struct invocation *invocation)
{
    return workspace_run(invocation, WORKSPACE_SCHEMA, show_status);
}

const struct command status_command = {
    .name = "status",
    .summary = "Show the state of the logs and the pool, and what needs doing",
    .description =
        "Shows whether recording is on, the logs against their quota, their size, the "
        "room on the volume and whether Redis answers. It asks the pool for the outcomes of the "
        "last 15 minutes, and for its faults. With --url it also makes the checks of ping --url. "
        "Each problem comes with its "
        "remedy.\n"
        "Without --strict, the exit status is 0 unless the root, a log or the ledger cannot be "
        "read, or "
        "SERVER_MODE is wrong for the root.",
    .options =
        {
            [OPTION_FORMAT] = KEY_VALUES_FORMAT_OPTION,
            [OPTION_STRICT] = {"strict", NULL, "Exit 1 if there is any problem."},
            [OPTION_URL] = SITE_URL_OPTION,
            [OPTION_NETRC] = SITE_NETRC_OPTION,
            [OPTION_HEADERS] = SITE_HEADERS_OPTION,
        },
    .examples = "usagelog status --url https://example.com/visualizer/\n"
                "usagelog status --strict --format json",
    .run = run,
};
