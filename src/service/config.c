#include "service/config.h"

#include <sodium.h>
#include <stdlib.h>

#include "base/date.h"
#include "base/diag.h"
#include "config/setting_table.h"

static void keep_until_restart(struct settings *settings, const struct settings *running)
{
    for (size_t i = 0; i < setting_count; i++) {
        const struct setting *setting = &setting_table[i];
        char *fresh = (char *)settings + setting->offset;
        const char *kept = (const char *)running + setting->offset;

        if (!setting->needs_restart || memcmp(fresh, kept, setting->size) == 0)
            continue;
        diag_warning("%s changes only at a restart", setting->name);
        memcpy(fresh, kept, setting->size);
    }
}

static bool read_peers(struct config *config, const struct settings *running,
                       struct problem *problem)
{
    if (running && running->allowed_peers[0] && !config->settings.allowed_peers[0])
        return FAIL(problem, "without FCGI_WEB_SERVER_ADDRS a web server on another host would be "
                             "shut out; put it back, or restart");
    return allowlist_parse(&config->peers, text_from(config->settings.allowed_peers), problem);
}

static bool check_remembering(const struct settings *settings, struct problem *problem)
{
    if (!settings->hosted || settings->remember_seconds == 0)
        return true;
    if (settings->remember_seconds % DATE_DAY_SECONDS != 0)
        return FAIL(problem, "USAGE_REMEMBER must be a whole number of days, such as 90d");
    if (!settings->history || settings->cookie_mode != COOKIE_OWN)
        return FAIL(problem, "USAGE_REMEMBER needs %s; set that, or USAGE_REMEMBER=0",
                    settings->history ? "USAGE_COOKIE=own" : "USAGE_HISTORY=true");
    return true;
}

static bool read_schema(struct config *config, struct problem *problem)
{
    struct file_content content;
    struct schema schema = {0};
    bool valid = schema_file_read(&content, config->settings.schema_path, problem);

    if (valid) {
        config->schema_length = content.length;
        memcpy(config->schema_source, content.data, content.length);
        valid = config_parse_schema(config, &schema, problem);
    }
    if (!valid)
        problem_locate(problem, "fix USAGE_SCHEMA, %s", config->settings.schema_path);
    schema_free(&schema);
    file_content_free(&content);
    return valid;
}

static bool read_config(struct config *config, const char *env_file, const struct settings *running,
                        struct problem *problem)
{
    struct settings *settings = &config->settings;

    if (!settings_load(settings, env_file, diag_warning, problem))
        return false;
    if (running)
        keep_until_restart(settings, running);
    if (settings->hosted && !(keys_load(&config->keys, settings, diag_warning, problem) &&
                              redis_url_from_settings(&config->redis, settings, problem)))
        return false;
    return check_remembering(settings, problem) && read_peers(config, running, problem) &&
           read_schema(config, problem);
}

struct config *config_load(const char *env_file, const struct settings *running,
                           struct problem *problem)
{
    struct config *config = calloc(1, sizeof *config);

    problem_set(problem, "out of memory");
    if (config && read_config(config, env_file, running, problem))
        return config;
    config_free(config);
    return NULL;
}

size_t config_size(const struct config *config)
{
    return offsetof(struct config, schema_source) + config->schema_length;
}

bool config_parse_schema(const struct config *config, struct schema *schema,
                         struct problem *problem)
{
    return schema_file_parse(schema, (struct text){config->schema_source, config->schema_length},
                             problem);
}

bool config_uses_redis(const struct config *config)
{
    return settings_record_hosted(&config->settings);
}

void config_free(struct config *config)
{
    if (config)
        sodium_memzero(config, offsetof(struct config, schema_source));
    free(config);
}
