#include "health/diagnosis.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>

#include "base/json_build.h"
#include "base/utf8.h"
#include "health/health.h"
#include "service/volume.h"

enum { MAX_KINDS_NAMED = 4, KIND_NAMES_BYTES = 1024 };

struct diagnosis {
    const struct service *service;
    json_t *problems;
};

static const struct {
    const char *cause;
    const char *remedy;
} failures[ANSWER_COUNT] = {
    [ANSWER_LOG_FULL] = {"their logs are full",
                         "Run usagelog compact, or raise USAGE_MAX_LOG_BYTES and reload."},
    [ANSWER_NOT_HOSTED] = {"nginx expects a hosted pool",
                           "Set SERVER_MODE=true, and restart usagelogd."},
    [ANSWER_VOLUME_FAILED] = {"their logs cannot be written",
                              "See that the volume is mounted and has room, and that the pool's "
                              "user owns all that is in the root."},
    [ANSWER_LOCK_TAKEN] = {"another process keeps a lock",
                           "Find it with lslocks, and let it finish or stop it."},
    [ANSWER_OVERLOADED] = {"they waited 10 seconds for their turn",
                           "The volume is too slow. Use a faster one, or unset USAGE_FSYNC."},
    [ANSWER_NO_REDIS] = {"a new log needs Redis", "This ends once Redis can be used."},
    [ANSWER_SESSION_CLOSED] = {"Flask's session cannot take an ID",
                               "Set USAGE_COOKIE=own, and reload."},
    [ANSWER_NO_MEMORY] = {"the pool is out of memory", "Give usagelogd more memory."},
};

static void add(struct diagnosis *diagnosis, const char *name, struct problem *what,
                const char *remedy)
{
    utf8_mend(what->text);
    diagnosis->problems =
        json_build_append(diagnosis->problems, json_pack("{ss ss ss}", "name", name, "problem",
                                                         what->text, "remedy", remedy));
}

static void check_recording(struct diagnosis *diagnosis)
{
    struct problem what = {
        .text = "the running pool has USAGE_RECORDING_DISABLED set, so recording is off"};

    if (diagnosis->service->settings->opt_out.active)
        add(diagnosis, "disabled_by_setting", &what,
            "To record, unset it and restart or reload usagelogd.");
}

static void check_volume(struct diagnosis *diagnosis)
{
    const struct service *service = diagnosis->service;
    int error = service->settings->opt_out.active ? 0 : volume_error(service);
    struct problem what;

    if (!error)
        return;
    problem_set(&what, "the pool cannot write to %s: %s", service->settings->root, strerror(error));
    if (error == ENOSPC)
        add(diagnosis, "volume_full", &what, "Enlarge the volume, or remove other files from it.");
    else if (error == ENOENT)
        add(diagnosis, "root_missing", &what, "Mount the volume, or correct USAGE_DIR.");
    else
        add(diagnosis, "not_writable", &what,
            "Give the root to the pool's user, and see that its volume is mounted for writing.");
}

/*
 * Two faults are left out. check_volume tests the volume afresh, and `usagelog status` counts the
 * logs against the quota itself.
 */
static void check_faults(struct diagnosis *diagnosis)
{
    const struct {
        enum fault fault;
        const char *name;
        const char *remedy;
    } shown[] = {
        {FAULT_REDIS, "redis_down", "Start Redis, or correct REDIS_URL and reload."},
        {FAULT_NOT_HOSTED, "not_hosted", failures[ANSWER_NOT_HOSTED].remedy},
        {FAULT_CONNECTIONS, "connections_waiting", "Raise the pool's limit on open files."},
        {FAULT_STUCK, "volume_stuck", "Check the volume's disk, or its file server."},
    };
    const struct faults *faults = &diagnosis->service->shared->faults;
    struct problem what;

    for (size_t i = 0; i < COUNT_OF(shown); i++) {
        if (faults_active(faults, shown[i].fault)) {
            faults_describe(faults, shown[i].fault, &what);
            add(diagnosis, shown[i].name, &what, shown[i].remedy);
        }
    }
}

static void check_batches(struct diagnosis *diagnosis, enum answer answer)
{
    const struct service *service = diagnosis->service;
    const struct faults *faults = &service->shared->faults;
    uint64_t count = health_recent(service, COUNTER_ANSWERS + answer);
    struct problem cause, what;

    if (count == 0 || !health_fails_batches(service, answer))
        return;
    problem_set(&cause, "%s",
                failures[answer].cause ? failures[answer].cause : answer_form(answer)->message);
    if (answer == ANSWER_VOLUME_FAILED)
        faults_describe(faults, volume_error(service) ? FAULT_VOLUME : FAULT_LOG, &cause);
    problem_set(&what, "%" PRIu64 " of the recent batches failed because %s", count, cause.text);
    add(diagnosis, "batches_failing", &what,
        failures[answer].remedy ? failures[answer].remedy : "See the pool's diagnostics.");
}

/* A quota of which two thirds hold an hour of newcomers, since maintain trims the root to that. */
static uint64_t quota_for(uint64_t newcomers_in_a_minute)
{
    return health_round_up(newcomers_in_a_minute * 60 * 3 / 2);
}

static void advise_on_rates(const struct service *service, const char *condition,
                            struct problem *remedy)
{
    const struct settings *settings = service->settings;
    uint64_t newcomers = health_newcomers_in_busiest_minute(service);
    struct buffer text = {.data = remedy->text, .capacity = sizeof remedy->text - 1};
    /*
     * Whether the limit that was reached could be the whole site's. Its 60 seconds may lie across
     * two of the clock's minutes, so the busiest minute may show only half of it.
     */
    bool may_be_site_wide = 2 * newcomers > settings->max_new_logs_per_minute ||
                            settings->max_new_logs_per_address == 0;

    buffer_printf(&text, "%s, raise ", condition);
    if (may_be_site_wide)
        buffer_printf(&text, "USAGE_MAX_NEW_LOGS_PER_MINUTE to %" PRIu64 ", ",
                      health_round_up(2 * MAX(newcomers, settings->max_new_logs_per_minute)));
    if (settings->max_new_logs_per_address > 0)
        buffer_printf(&text, "USAGE_MAX_NEW_LOGS_PER_ADDRESS to %" PRIu64 "%s, ",
                      health_round_up(2 * settings->max_new_logs_per_address),
                      may_be_site_wide ? " if many share an address" : "");
    if (quota_for(newcomers) > settings->max_logs)
        buffer_printf(&text, "USAGE_MAX_LOGS to %" PRIu64 ", ", quota_for(newcomers));
    buffer_add(&text, TEXT("and reload."));
    remedy->text[text.length] = '\0';
}

static void check_newcomers_rate(struct diagnosis *diagnosis)
{
    const struct service *service = diagnosis->service;
    uint64_t count = health_recent(service, COUNTER_ANSWERS + ANSWER_CREATION_LIMITED);
    bool by_address = service->settings->max_new_logs_per_address > 0;
    bool is_proxied = by_address && 2 * health_recent(service, COUNTER_LIMITED_PRIVATELY) > count;
    struct problem what, remedy;

    if (count == 0 || !health_limits_newcomers(service, ANSWER_CREATION_LIMITED))
        return;
    problem_set(&what, "%" PRIu64 " of the recent batches got 429 for being a newcomer's%s", count,
                is_proxied ? ", and most came from private addresses" : "");
    advise_on_rates(service,
                    is_proxied
                        ? "Behind a load balancer all visitors share its address. Name it in "
                          "the set_real_ip_from and real_ip_header lines of http.conf, and "
                          "reload nginx. If there is none"
                        : "If these are real visitors",
                    &remedy);
    add(diagnosis, "newcomers_limited", &what, remedy.text);
}

static void check_newcomers_quota(struct diagnosis *diagnosis)
{
    const struct service *service = diagnosis->service;
    uint64_t count = health_recent(service, COUNTER_ANSWERS + ANSWER_QUOTA_FULL);
    uint64_t enough = quota_for(health_newcomers_in_busiest_minute(service));
    struct problem what, remedy;

    if (count == 0 || !health_limits_newcomers(service, ANSWER_QUOTA_FULL))
        return;
    problem_set(&what, "%" PRIu64 " of the recent batches got 507 because the quota was full",
                count);
    problem_set(&remedy,
                "See that usagelog-maintain is running. If it is, raise USAGE_MAX_LOGS to %" PRIu64
                ", and reload.",
                MAX(enough, health_round_up(2 * service->settings->max_logs)));
    add(diagnosis, "newcomers_limited", &what, remedy.text);
}

static void check_cookies(struct diagnosis *diagnosis)
{
    const struct service *service = diagnosis->service;
    struct problem what = {.text = "the same addresses keep posting, nearly always without an ID, "
                                   "so visitors are counted again and again, or not at all"};

    if (cookie_watch_is_alarmed(&service->shared->stats.cookies))
        add(diagnosis, "cookies_not_returning", &what,
            service->settings->cookie_secure
                ? "Browsers drop a Secure cookie that comes over HTTP. Serve the site over HTTPS, "
                  "or unset SESSION_COOKIE_SECURE and reload. If it is on HTTPS, let every proxy "
                  "pass Cookie and Set-Cookie on."
                : "Let every proxy pass Cookie and Set-Cookie on, give every pool the same "
                  "SECRET_KEY, and serve the pages from the same site as this route.");
}

static void check_paths(struct diagnosis *diagnosis)
{
    const struct service *service = diagnosis->service;
    uint64_t count = health_recent(service, COUNTER_UNKNOWN_PATHS);
    struct problem what;

    if (count == 0 || !health_gets_unknown_paths(service))
        return;
    problem_set(&what,
                "%" PRIu64 " of the recent requests got 404 for not being under the pool's "
                "BASE_PATH, %s",
                count, service->settings->base_path);
    add(diagnosis, "unknown_paths", &what,
        "Correct BASE_PATH and reload, or give nginx the routes that usagelog routes prints.");
}

static void check_schema(struct diagnosis *diagnosis)
{
    const struct service *service = diagnosis->service;
    char storage[KIND_NAMES_BYTES];
    struct buffer words = BUFFER_OVER(storage);
    size_t count = 0;
    struct problem what;

    for (size_t i = 0; i < REFUSED_KINDS_MAX; i++) {
        const struct refused_kind *kind =
            refused_events_get(&service->shared->stats.refused_events, i);
        if (kind &&
            refused_kind_shows_schema_behind(kind, service->settings->skip_unknown,
                                             service->now_us / 1000) &&
            count++ < MAX_KINDS_NAMED) {
            buffer_add(&words, count > 1 ? TEXT(", ") : TEXT(""));
            refused_kind_describe(kind, &words);
        }
    }
    if (count == 0)
        return;
    problem_set(&what, "the frontend sends what the schema lacks: %.*s%s",
                TEXT_ARGS(buffer_text(&words)), count > MAX_KINDS_NAMED ? ", and more" : "");
    add(diagnosis, "schema_behind", &what,
        service->settings->skip_unknown
            ? "Bring the schema up to date with usagelog schema import, and reload."
            : "Bring the schema up to date with usagelog schema import, and reload. With "
              "USAGE_SKIP_UNKNOWN=true, the rest of each such batch is kept meanwhile.");
}

static json_t *count_outcomes(const struct service *service)
{
    uint64_t counts[OUTCOME_COUNT] = {0};
    json_t *outcomes = json_object();

    for (enum answer answer = 0; answer < ANSWER_COUNT; answer++)
        counts[answer_form(answer)->outcome] += health_recent(service, COUNTER_ANSWERS + answer);
    for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++) {
        if (json_object_set_new(outcomes, answer_outcome_name(outcome),
                                json_integer((json_int_t)counts[outcome])) != 0) {
            json_decref(outcomes);
            return NULL;
        }
    }
    return outcomes;
}

bool diagnosis_write(const struct service *service, struct buffer *text)
{
    struct diagnosis diagnosis = {service, json_array()};

    check_recording(&diagnosis);
    check_volume(&diagnosis);
    check_faults(&diagnosis);
    for (enum answer answer = 0; answer < ANSWER_COUNT; answer++)
        check_batches(&diagnosis, answer);
    check_newcomers_rate(&diagnosis);
    check_newcomers_quota(&diagnosis);
    check_cookies(&diagnosis);
    check_paths(&diagnosis);
    check_schema(&diagnosis);

    json_t *document = json_pack("{sb so so}", "recording", !service->disabled, "outcomes",
                                 count_outcomes(service), "problems", diagnosis.problems);
    size_t room = text->capacity - text->length;
    size_t length = json_dumpb(document, text->data + text->length, room, JSON_COMPACT);
    json_decref(document);
    if (length == 0 || length > room)
        return false;
    text->length += length;
    return true;
}
