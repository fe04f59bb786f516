#include "pool/preflight.h"

#include <errno.h>
#include <stdio.h>

#include "base/diag.h"
#include "config/setting_value.h"
#include "limits/redis_probe.h"
#include "store/ledger_file.h"
#include "store/log.h"
#include "store/log_list.h"

struct inspection {
    struct root root;
    size_t failures;
    int error;
};

bool preflight_check_root(const struct settings *settings, struct problem *problem)
{
    struct root root;

    /* A local pool makes its root when it needs one, and a pool that records nothing needs none. */
    if (!settings_record_hosted(settings))
        return true;
    root_init_from(&root, settings);
    int error = root_refresh(&root);
    if (!error)
        error = root_check_writable(&root);
    root_close(&root);
    if (error == ENOSPC)
        diag_warning("the volume of %s is full; `usagelog reclaim` makes room", settings->root);
    return !error || error == ENOSPC ||
           FAIL(problem, "USAGE_DIR %s: %s; mount the volume there, and let this user write to it",
                settings->root, strerror(error));
}

void preflight_hold_room(const struct settings *settings)
{
    struct root root;

    root_init_from(&root, settings);
    if (settings_record_hosted(settings) && root_refresh(&root) == 0)
        ledger_file_hold_room(&root);
    root_close(&root);
}

void preflight_report_recording(const struct settings *settings)
{
    struct root root;

    root_init_from(&root, settings);
    if (settings->opt_out.unrecognised[0])
        diag_warning("recording is disabled: USAGE_RECORDING_DISABLED is \"%s\", and every value "
                     "but false and 0 disables",
                     settings->opt_out.unrecognised);
    else if (settings->opt_out.active)
        diag_info("recording is disabled by USAGE_RECORDING_DISABLED");
    else if (root_refresh(&root) == 0 && root_is_disabled(&root))
        diag_info("recording is disabled by the root's marker; `usagelog enable` removes it");
    root_close(&root);
}

static void inspect_log(struct inspection *inspection, struct log_place place)
{
    struct log log;

    log_init(&log, &inspection->root, place);
    int error = log_open(&log, LOG_WRITE);
    if (log_is_failure(error)) {
        inspection->failures++;
        inspection->error = error;
    }
    log_close(&log);
}

static void warn_of_logs(const struct settings *settings)
{
    struct inspection inspection = {0};
    struct log_list logs = {0};

    root_init_from(&inspection.root, settings);
    int error = root_refresh(&inspection.root);
    if (!error)
        error = log_list_add_live(&logs, &inspection.root);
    for (size_t i = 0; i < logs.length; i++)
        inspect_log(&inspection, logs.places[i]);
    log_list_free(&logs);
    if (error && error != ENOENT)
        diag_warning("cannot read %s: %s", settings->root, strerror(error));
    if (inspection.failures > 0)
        diag_warning("this user cannot open %zu of the logs (%s); run as the user that owns them",
                     inspection.failures, log_error_text(inspection.error));
    root_close(&inspection.root);
}

static void warn_of_redis(const struct settings *settings)
{
    struct redis_findings redis;

    redis_examine(settings, &redis);
    if (redis.health == REDIS_DOWN)
        diag_warning("Redis is unavailable (%s), so no new log can be made. %s", redis.problem.text,
                     redis.remedy);
    else if (redis.health == REDIS_MISCONFIGURED)
        diag_warning("%s", redis.problem.text);
    if (redis.unchecked.text[0])
        diag_info("not checked, since Redis does not show it: %s", redis.unchecked.text);
}

void preflight_warn(const struct config *config)
{
    if (config_uses_redis(config))
        warn_of_redis(&config->settings);
    warn_of_logs(&config->settings);
}

void preflight_print_settings(const struct config *config)
{
    for (size_t i = 0; i < setting_count; i++) {
        const struct setting *setting = &setting_table[i];
        char storage[SETTINGS_LIST_BYTES];
        struct buffer value = BUFFER_OVER(storage);

        if (setting->offset == offsetof(struct settings, redis_url) && config->settings.hosted)
            redis_url_describe(&config->redis, &value);
        else
            setting_value_format(setting, &config->settings, &value);
        printf("%s=%.*s\n", setting->name, TEXT_ARGS(buffer_text(&value)));
    }
}
