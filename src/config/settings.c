#include "config/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/utf8.h"
#include "config/env_file.h"
#include "config/setting_value.h"

enum { FEWEST_DEFAULT_WORKERS = 2, MOST_DEFAULT_WORKERS = 8 };

#define QUOTED                                                                                     \
    "has quotes around it in the environment, as Docker's --env-file leaves them, and they "       \
    "count as part of the value"

static const struct setting *find_any_case(struct text name)
{
    for (size_t i = 0; i < setting_count; i++)
        if (text_equals_any_case(name, text_from(setting_table[i].name)))
            return &setting_table[i];
    return NULL;
}

static void check_name(struct text name, settings_warner *warn)
{
    const struct setting *setting = find_any_case(name);
    struct text rest = name;

    if (setting && !text_equals(name, text_from(setting->name)))
        warn("%.*s is ignored; the setting is spelled %s", TEXT_ARGS(name), setting->name);
    else if (!setting && text_skip(&rest, TEXT("USAGE_")))
        warn("%.*s is not a setting and is ignored; usagelogd --help lists them", TEXT_ARGS(name));
}

static bool is_quoted_in_environment(const struct setting *setting)
{
    struct text value = text_trim(text_from(getenv(setting->name)));

    return value.length >= 2 && strchr("'\"", value.data[0]) &&
           value.data[value.length - 1] == value.data[0];
}

/* The one exception to "empty is unset": the visualizer takes an empty opt-out for true. */
static bool is_empty_opt_out(const struct setting *setting, const struct env_file *file)
{
    const struct env_entry *entry = env_file_find(file, setting->name);
    const char *value = getenv(setting->name);

    if (!value && entry && !entry->is_bare)
        value = entry->value;
    return setting->kind == SETTING_OPT_OUT && value && utf8_trim(text_from(value)).length == 0;
}

static void check_value(const struct setting *setting, const struct env_file *file,
                        settings_warner *warn)
{
    const struct env_entry *entry = env_file_find(file, setting->name);

    if (is_quoted_in_environment(setting))
        warn("%s " QUOTED, setting->name);
    if (is_empty_opt_out(setting, file))
        warn("%s is set but empty, which disables recording; to record, remove it or set it to "
             "false",
             setting->name);
    if (entry && entry->is_bare)
        warn("%s has no = and is ignored, on line %u of the env file", setting->name, entry->line);
}

static void check_bom(const struct env_file *file, settings_warner *warn)
{
    const struct env_entry *first = file->entries;

    if (file->has_bom && file->count > 0 && first->line == 1 && first->value && !first->is_bare)
        warn("the env file has a BOM before %s, which hides that name from python-dotenv and so "
             "from Flask; save the file as UTF-8 without a BOM",
             first->name);
}

static void warn_of_mistakes(const struct env_file *file, settings_warner *warn)
{
    check_bom(file, warn);
    for (size_t i = 0; i < setting_count; i++)
        check_value(&setting_table[i], file, warn);
    for (char **variable = environ; variable && *variable; variable++) {
        struct text rest = text_from(*variable);
        check_name(text_take(&rest, '='), warn);
    }
    for (size_t i = 0; i < file->count; i++) {
        const struct env_entry *entry = &file->entries[i];
        if (entry->value)
            check_name(text_from(entry->name), warn);
        else
            warn("line %u of the env file is not NAME=value and is ignored", entry->line);
    }
}

/* python-dotenv skips a line that it cannot parse. Skipping one of ours could undo an opt-out. */
static bool check_statements(const struct env_file *file, struct problem *problem)
{
    for (size_t i = 0; i < file->count; i++) {
        const struct env_entry *entry = &file->entries[i];
        if (!entry->value && find_any_case(text_from(entry->name)))
            return FAIL(problem, "line %u: cannot parse %s; write NAME=value and close any quotes",
                        entry->line, entry->name);
    }
    return true;
}

static bool read_env_file(struct env_file *file, const char *given, struct problem *problem)
{
    const char *path = given ? given : SETTINGS_DEFAULT_ENV_FILE;
    struct file_content content;
    int error = file_read(AT_FDCWD, path, 0, ENV_FILE_MAX_BYTES, &content);

    if (error == ENOENT && !given)
        return true;
    if (error)
        return FAIL(problem, "cannot read the env file %s: %s; name a readable one with --env-file",
                    path, strerror(error));
    bool parsed = env_file_parse(file, file_content_text(&content), problem) &&
                  check_statements(file, problem);
    file_content_free(&content);
    if (!parsed)
        problem_locate(problem, "%s", path);
    return parsed;
}

static struct text look_up(const struct setting *setting, const struct env_file *file)
{
    const char *sources[] = {getenv(setting->name), env_file_get(file, setting->name),
                             setting->default_value};

    if (is_empty_opt_out(setting, file))
        return TEXT("true");
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        struct text value = text_from(sources[i]);
        if (setting->kind != SETTING_SECRET)
            value = utf8_trim(value);
        if (value.length > 0)
            return value;
    }
    return TEXT("");
}

static bool read_values(struct settings *settings, const struct env_file *file,
                        struct problem *problem)
{
    for (size_t i = 0; i < setting_count; i++) {
        const struct setting *setting = &setting_table[i];
        struct text value = look_up(setting, file);

        if (value.length == 0 || setting_value_parse(setting, value, settings, problem))
            continue;
        if (is_quoted_in_environment(setting))
            problem_locate(problem, "%s " QUOTED, setting->name);
        return false;
    }
    return true;
}

static uint64_t default_workers(void)
{
    cpu_set_t cpus;
    int count = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : INT32_MAX;

    if (count < FEWEST_DEFAULT_WORKERS)
        return FEWEST_DEFAULT_WORKERS;
    return count > MOST_DEFAULT_WORKERS ? MOST_DEFAULT_WORKERS : (uint64_t)count;
}

static void choose_socket(struct settings *settings)
{
    const char *runtime = getenv("XDG_RUNTIME_DIR");

    if (settings->hosted)
        snprintf(settings->listen, sizeof settings->listen, "/run/usagelog/usagelogd.sock");
    else if (runtime && runtime[0] == '/')
        snprintf(settings->listen, sizeof settings->listen, "%s/usagelogd.sock", runtime);
    else
        snprintf(settings->listen, sizeof settings->listen, "/tmp/usagelogd-%u.sock", geteuid());
}

/* The defaults that depend on the mode or the machine. */
static bool fill_defaults(struct settings *settings, struct problem *problem)
{
    struct text root = settings->hosted ? TEXT("/data/usage") : TEXT("~/.ttnn-visualizer/usage");

    if (settings->workers == 0)
        settings->workers = default_workers();
    if (!settings->listen[0])
        choose_socket(settings);
    if (!settings->schema_path[0])
        snprintf(settings->schema_path, sizeof settings->schema_path, PKGDATADIR "/events.json");
    return settings->root[0] ||
           setting_value_parse(find_any_case(TEXT("USAGE_DIR")), root, settings, problem);
}

bool settings_load(struct settings *settings, const char *env_file, settings_warner *warn,
                   struct problem *problem)
{
    struct env_file file = {0};

    memset(settings, 0, sizeof *settings);
    bool loaded = read_env_file(&file, env_file, problem) &&
                  read_values(settings, &file, problem) && fill_defaults(settings, problem);
    if (loaded && warn)
        warn_of_mistakes(&file, warn);
    env_file_free(&file);
    return loaded;
}

bool settings_record_hosted(const struct settings *settings)
{
    return settings->hosted && !settings->opt_out.active;
}

bool settings_record_locally(const struct settings *settings)
{
    return !settings->hosted && !settings->opt_out.active;
}

const char *settings_mode_name(const struct settings *settings)
{
    return settings->hosted ? "hosted" : "local";
}
