#include "local/launch.h"

#include "base/clock.h"
#include "base/diag.h"
#include "local/app_start.h"
#include "local/exporter.h"
#include "retention/compact.h"
#include "store/local_log.h"

bool launch_check(const struct config *config, struct problem *problem)
{
    char storage[LINE_MAX_BYTES];
    struct buffer line = BUFFER_OVER(storage);
    struct schema schema;

    if (!settings_record_locally(&config->settings))
        return true;
    if (!config_parse_schema(config, &schema, problem))
        return false;
    enum app_start_result result =
        app_start_write(&line, &(struct line_stamp){0}, &config->settings, &schema, problem);
    schema_free(&schema);
    return result != APP_START_BAD_SETTING;
}

/* The last quarter of the default cap holds some 25,000 events, far more than one run records. */
static void compact_if_near_cap(const struct settings *settings, const struct schema *schema)
{
    struct compact_totals totals = {0};
    struct root root;
    int error = 0;

    root_init_from(&root, settings);
    if (root_refresh(&root) == 0)
        error =
            compact_log(&root, LOG_PLACE_LOCAL, schema, settings->max_log_bytes / 4 * 3, &totals);
    root_close(&root);
    if (totals.shrunk_logs > 0)
        diag_info("compacted the log, which was near its cap");
    else if (error == LOG_BUSY)
        diag_warning("the log is near its cap, but in use; run usagelog compact later");
    else if (log_is_failure(error))
        diag_warning("cannot compact the log: %s", log_error_text(error));
}

static bool append(struct local_log *local, struct text line, struct problem *problem)
{
    int error = local_log_append(local, line, clock_now_ms() + LOG_LOCK_TIMEOUT_MS);

    local_log_close(local);
    if (log_is_failure(error))
        return FAIL(problem, "%s: %s", local->root_path, log_error_text(error));
    return !error || FAIL(problem, "the log is %s", error == LOG_FULL ? "full" : "locked");
}

static bool record(struct local_log *local, const struct settings *settings,
                   const struct schema *schema, struct line_stamp stamp, struct problem *problem)
{
    char storage[LINE_MAX_BYTES];
    struct buffer line = BUFFER_OVER(storage);

    compact_if_near_cap(settings, schema);
    line_stamp_set_time(&stamp, time(NULL));
    enum app_start_result result = app_start_write(&line, &stamp, settings, schema, problem);
    return result == APP_START_OK ? append(local, buffer_text(&line), problem)
                                  : result == APP_START_UNDECLARED;
}

static bool try_record(const struct config *config, const struct line_stamp *stamp,
                       struct problem *problem)
{
    const struct settings *settings = &config->settings;
    struct local_log local;
    struct schema schema;
    if (!local_log_init(&local, settings, problem))
        return false;
    if (local_log_is_disabled(&local))
        return true;
    if (!config_parse_schema(config, &schema, problem))
        return false;
    bool recorded = record(&local, settings, &schema, *stamp, problem);
    schema_free(&schema);
    return recorded;
}

void launch_record(const struct config *config, const struct line_stamp *stamp)
{
    struct problem problem;

    if (settings_record_locally(&config->settings) && !try_record(config, stamp, &problem))
        diag_warning("app_start was not recorded: %s", problem.text);
}

master_companion *launch_choose_companion(const struct settings *settings,
                                          enum consent_access access)
{
    struct collection collection;
    struct problem problem;
    enum consent consent = consent_read(&collection, settings, access, &problem);

    if (access == CONSENT_READ_ONLY) /* at a real launch the exporter warns */
        collection_warn(&collection);
    collection_wipe(&collection);
    if (consent == CONSENT_GIVEN)
        diag_info("export is on: totals go to the endpoint in " ROOT_COLLECTION_NAME);
    else if (!settings->hosted)
        (consent == CONSENT_INVALID ? diag_warning : diag_info)("export is off: %s", problem.text);
    return consent == CONSENT_GIVEN ? exporter_run : NULL;
}
