#include "config/setting_table.h"

#include "base/date.h"
#include "config/settings.h"

#define SETTING(name_, kind_, member)                                                              \
    .name = (name_), .kind = SETTING_##kind_, .offset = offsetof(struct settings, member),         \
    .size = sizeof(((struct settings *)0)->member)

/* Lua's numbers are doubles, and every limit must be exact in one. */
#define LIMIT_MAXIMUM 1000000000000000

const struct setting setting_table[] = {
    {SETTING("SERVER_MODE", BOOLEAN, hosted), .needs_restart = true, .default_value = "false",
     .help = "true serves a hosted site, with a log for each browser session. false serves one "
             "person, with one log."},
    {SETTING("SECRET_KEY", SECRET, secret_key),
     .help = "The key that signs cookies; Flask must have the same one. Hosted mode needs it, and "
             "refuses a weak one."},
    {SETTING("SECRET_KEY_FILE", PATH, secret_key_file),
     .help = "A file that holds the key, in place of SECRET_KEY. One final line end is dropped."},
    {SETTING("SECRET_KEY_FALLBACKS", SECRET, secret_key_fallbacks),
     .help = "Up to 8 earlier keys, as a JSON array of strings. They verify cookies and never "
             "sign."},
    {SETTING("USAGE_RECORDING_DISABLED", OPT_OUT, opt_out), .default_value = "false",
     .help = "Records nothing. Every value but false and 0 counts as true, even an empty one."},
    {SETTING("USAGE_DIR", PATH, root), .needs_restart = true,
     .default_note = "/data/usage when hosted, else ~/.ttnn-visualizer/usage",
     .help = "The root that holds the logs."},
    {SETTING("USAGE_SCHEMA", PATH, schema_path), .default_note = "the installed events.json",
     .help = "The file that defines the events."},
    {SETTING("USAGE_SKIP_UNKNOWN", BOOLEAN, skip_unknown), .default_value = "false",
     .help = "Writes a batch's valid events, and skips those that the schema does not accept. "
             "false refuses the whole batch."},
    {SETTING("BASE_PATH", ROUTE, base_path), .default_value = "/",
     .help = "The prefix of every route. The final slash is optional."},
    {SETTING("ALLOWED_ORIGINS", ORIGINS, allowed_origins),
     .help = "Other origins that may post, with credentials, separated by commas. Browsers send "
             "the cookie only from the same site, as from app.example.org to usage.example.org."},
    {SETTING("USAGE_COOKIE", COOKIE_MODE, cookie_mode), .default_value = "own",
     .help = "Where the ID is kept: own is the cookie usage_log, flask is Flask's session."},
    {SETTING("SESSION_COOKIE_NAME", TOKEN, flask_cookie_name), .default_value = "session",
     .help = "The name of Flask's session cookie."},
    {SETTING("SESSION_COOKIE_SECURE", BOOLEAN, cookie_secure), .default_value = "false",
     .help = "Cookies are Secure over HTTPS. true makes them so over HTTP too, for TLS that ends "
             "before nginx."},
    {SETTING("USAGE_QUIET_REFUSALS", BOOLEAN, quiet_refusals), .default_value = "false",
     .help = "Answers 204 in place of 429, 503 and 507. Usage-Outcome still gives the outcome."},
    {SETTING("USAGE_HONOR_GPC", BOOLEAN, honor_gpc), .default_value = "false",
     .help = "Records nothing and sets no cookie for a request with Sec-GPC: 1 or DNT: 1."},
    {SETTING("USAGE_IGNORE_BOTS", BOOLEAN, ignore_bots), .default_value = "false",
     .help = "Records nothing and sets no cookie for a crawler or a headless browser, going by the "
             "map in nginx's http.conf."},
    {SETTING("USAGE_HISTORY", BOOLEAN, history), .default_value = "true",
     .help = "false keeps no dates in the cookie or the ledger, and the next reclaim erases those "
             "that the ledger has."},
    {SETTING("USAGE_REMEMBER", DURATION, remember_seconds), .maximum = 400ULL * DATE_DAY_SECONDS,
     .default_value = "0",
     .help = "How long after their last visit someone who has closed their browser still counts as "
             "returning, such as 90d; 0 is off. It sets a lasting cookie that holds dates and no "
             "ID. Such a cookie may need consent."},
    {SETTING("USAGE_LISTEN", PATH, listen), .needs_restart = true,
     .default_note = "/run/usagelog/usagelogd.sock when hosted, else "
                     "$XDG_RUNTIME_DIR/usagelogd.sock or /tmp/usagelogd-UID.sock",
     .help = "The pool's socket: a path, or host:port. A socket from systemd takes its place."},
    {SETTING("USAGE_SOCKET_GROUP", STRING, socket_group), .needs_restart = true,
     .default_note = "the pool's own",
     .help = "The group that may connect to the socket: nginx's."},
    {SETTING("FCGI_WEB_SERVER_ADDRS", STRING, allowed_peers),
     .help = "The IP addresses or CIDR ranges that may connect over TCP, separated by commas. "
             "Needed to listen anywhere but on loopback. The pool's own host may always probe."},
    {SETTING("USAGE_WORKERS", NUMBER, workers), .needs_restart = true, .minimum = 1,
     .maximum = SETTINGS_MAX_WORKERS, .default_note = "the CPUs available, from 2 to 8",
     .help = "The number of worker processes."},
    {SETTING("USAGE_FSYNC", BOOLEAN, fsync), .default_value = "false",
     .help = "Syncs a log before answering, so that a batch also survives a power cut."},
    {SETTING("REDIS_URL", SECRET, redis_url), .default_value = "redis://127.0.0.1:6379/0",
     .help = "redis://[user:password@]host:port/db, rediss:// likewise for TLS, unix:///path, or "
             "redis+sentinel://[user:password@]host:port,host:port/name/db. For a cluster, name "
             "any node."},
    {SETTING("USAGE_REDIS_PREFIX", STRING, redis_prefix),
     .default_value = "usagelog:", .help = "The start of every Redis key. Give each root its own."},
    {SETTING("SSL_CERT_FILE", PATH, authorities.file), .default_note = "the system's",
     .help = "A file of certificate authorities, for TLS to Redis and for curl."},
    {SETTING("SSL_CERT_DIR", PATH, authorities.directory), .default_note = "the system's",
     .help = "A directory of certificate authorities, as openssl rehash leaves it."},
    {SETTING("CURL_CA_BUNDLE", PATH, authorities.curl_file),
     .help = "A file of certificate authorities for curl alone, which the export and --url run."},
    {SETTING("USAGE_MAX_LOGS", NUMBER, max_logs), .minimum = 1, .maximum = LIMIT_MAXIMUM,
     .default_value = "1024", .help = "The most logs that the root may hold."},
    {SETTING("USAGE_MAX_NEW_LOGS_PER_MINUTE", NUMBER, max_new_logs_per_minute), .minimum = 1,
     .maximum = LIMIT_MAXIMUM, .default_value = "60",
     .help = "The most new logs in any 60 seconds."},
    {SETTING("USAGE_MAX_NEW_LOGS_PER_ADDRESS", NUMBER, max_new_logs_per_address),
     .maximum = LIMIT_MAXIMUM, .default_value = "0",
     .help = "The most new logs in any 60 seconds from one IPv4 address or IPv6 /64. An IPv6 /48 "
             "gets three times as many. 0 is no limit."},
    {SETTING("USAGE_MAX_BATCHES_PER_MINUTE", NUMBER, max_batches_per_minute), .minimum = 1,
     .maximum = LIMIT_MAXIMUM, .default_value = "120",
     .help = "The most batches that one log takes in any 60 seconds."},
    {SETTING("USAGE_MAX_LOG_BYTES", NUMBER, max_log_bytes), .minimum = 1, .maximum = LIMIT_MAXIMUM,
     .default_value = "10485760", .help = "The largest size of a log, in bytes."},
    {SETTING("USAGE_MAX_AGE", DURATION, max_age_seconds), .maximum = 36500ULL * DATE_DAY_SECONDS,
     .default_value = "31d",
     .help = "How long an event may stay in a log. maintain enforces it, and the visitor's page "
             "promises it. 0 is no limit."},
    {SETTING("USAGE_APP_VERSION", STRING, app_version),
     .help = "Local mode: the visualizer's version, for the launch event."},
    {SETTING("USAGE_APP_PYTHON_VERSION", STRING, app_python_version),
     .help = "Local mode: the visualizer's Python version, for the launch event."},
    {SETTING("USAGE_APP_LAUNCH_MODE", STRING, app_launch_mode), .default_value = "source",
     .help = "Local mode: how the visualizer was launched, for the launch event."},
    {SETTING("TT_METAL_HOME", STRING, tt_metal_home),
     .help = "Local mode: the launch event says whether this is set, and never its value."},
};

const size_t setting_count = COUNT_OF(setting_table);

const char *setting_default(const struct setting *setting)
{
    if (setting->default_value)
        return setting->default_value;
    return setting->default_note ? setting->default_note : "none";
}
