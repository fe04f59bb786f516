/*
 * The settings of both programs and the library: from the environment, then the env file, then
 * the default. The struct holds no pointer, so it can be copied between processes.
 */
#pragma once

#include <stdint.h>

#include "base/problem.h"

#define SETTINGS_DEFAULT_ENV_FILE SYSCONFDIR "/usagelog/usagelog.env"

enum {
    SETTINGS_NAME_BYTES = 128,
    SETTINGS_PATH_BYTES = 1024,
    SETTINGS_LIST_BYTES = 4096,
    SETTINGS_MAX_WORKERS = 256,
};

enum cookie_mode {
    COOKIE_OWN,
    COOKIE_FLASK,
};

struct opt_out {
    bool active;
    char unrecognised[SETTINGS_NAME_BYTES]; /* the value, if it was no boolean */
};

/* The certificate authorities that TLS trusts in place of the system's. */
struct authorities {
    char file[SETTINGS_PATH_BYTES];
    char directory[SETTINGS_PATH_BYTES];
    char curl_file[SETTINGS_PATH_BYTES];
};

/* config/setting_table.c says what each member means. An unset string is empty. */
struct settings {
    bool hosted;
    struct opt_out opt_out;
    char root[SETTINGS_PATH_BYTES];
    char schema_path[SETTINGS_PATH_BYTES];

    char secret_key[SETTINGS_LIST_BYTES];
    char secret_key_file[SETTINGS_PATH_BYTES];
    char secret_key_fallbacks[SETTINGS_LIST_BYTES];

    char base_path[SETTINGS_PATH_BYTES]; /* starts and ends with a slash */
    char allowed_origins[SETTINGS_LIST_BYTES];
    enum cookie_mode cookie_mode;
    char flask_cookie_name[SETTINGS_NAME_BYTES];
    bool cookie_secure;
    bool quiet_refusals;
    bool skip_unknown;
    bool honor_gpc;
    bool ignore_bots;
    bool history;
    uint64_t remember_seconds; /* whole days; 0 while it is off */

    char listen[SETTINGS_PATH_BYTES];
    char socket_group[SETTINGS_NAME_BYTES];
    char allowed_peers[SETTINGS_LIST_BYTES];
    uint64_t workers;
    bool fsync;

    char redis_url[SETTINGS_LIST_BYTES];
    char redis_prefix[SETTINGS_NAME_BYTES];
    struct authorities authorities;
    uint64_t max_logs;
    uint64_t max_new_logs_per_minute;
    uint64_t max_new_logs_per_address;
    uint64_t max_batches_per_minute;
    uint64_t max_log_bytes;
    uint64_t max_age_seconds; /* 0 for no limit */

    char app_version[SETTINGS_NAME_BYTES];
    char app_python_version[SETTINGS_NAME_BYTES];
    char app_launch_mode[SETTINGS_NAME_BYTES];
    char tt_metal_home[SETTINGS_PATH_BYTES];
};

/* Is called for each line or name that is ignored but looks like a mistake. */
typedef void settings_warner(const char *format, ...) PRINTF_LIKE(1, 2);

/*
 * `env_file` is NULL for the default file, which need not exist. `warn` may be NULL. Keys are not
 * read or checked here: see config/keys.h.
 */
MUST_CHECK bool settings_load(struct settings *settings, const char *env_file,
                              settings_warner *warn, struct problem *problem);

/*
 * True in hosted (or local) mode, unless USAGE_RECORDING_DISABLED is set. Neither checks the root's
 * `disabled` file.
 */
bool settings_record_hosted(const struct settings *settings);
bool settings_record_locally(const struct settings *settings);

/* "hosted" or "local". */
const char *settings_mode_name(const struct settings *settings);
