#include "local/exporter.h"

#include <errno.h>
#include <poll.h>
#include <sodium.h>
#include <sys/timerfd.h>
#include <sysexits.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/diag.h"
#include "export/consent.h"
#include "export/push.h"

enum {
    PERIOD_SECONDS = 60,
    LAST_PUSH_MS = MASTER_COMPANION_STOP_MS - 100, /* leaves time to say that it failed */
};

/* How the last push went. Only a change is logged. */
enum state {
    STATE_WORKING,
    STATE_REMARKED,
    STATE_PARTIAL,
    STATE_FAILING,
    STATE_OFF,
    STATE_MISCONFIGURED,
};

struct exporter {
    const struct master_plan *plan;
    struct config *config; /* the pool's, so the schema changes only at a reload */
    uint64_t config_number;
    enum state state;
    struct endpoint endpoint; /* of the last push */
    /* The earliest time at which that endpoint wants another push. */
    int64_t not_before_ms;
    char unknown_keys[COLLECTION_KEYS_BYTES]; /* as last warned of */
};

static bool follow_pool(struct exporter *exporter, struct problem *problem)
{
    struct config *newer = shared_fetch(exporter->plan->shared, &exporter->config_number);

    if (newer) {
        config_free(exporter->config);
        exporter->config = newer;
    }
    return exporter->config || FAIL(problem, "cannot copy the pool's configuration");
}

/* An opt-out in the env file counts as soon as it is there, with no reload. */
static enum consent ask_consent(const struct exporter *exporter, struct collection *collection,
                                struct problem *problem)
{
    const struct settings *running = &exporter->config->settings;
    struct settings current;
    enum consent consent = CONSENT_INVALID;

    if (settings_load(&current, exporter->plan->env_file, NULL, problem)) {
        memcpy(current.root, running->root, sizeof current.root);
        current.opt_out.active |= running->opt_out.active;
        consent = consent_read(collection, &current, CONSENT_MAINTAIN, problem);
    }
    sodium_memzero(&current, sizeof current);
    return consent;
}

static enum state send_totals(struct exporter *exporter, const struct collection *collection,
                              struct time_limit *time_limit, struct problem *problem)
{
    const struct config *config = exporter->config;
    struct schema schema;
    int64_t wait_seconds;

    if (clock_now_ms() < exporter->not_before_ms &&
        strcmp(collection->endpoint.url, exporter->endpoint.url) == 0) {
        problem_set(problem, "the wait that the endpoint asked for is not over");
        return STATE_FAILING;
    }
    if (!config_parse_schema(config, &schema, problem))
        return STATE_FAILING;
    enum push_result result =
        push_send(collection, &config->settings, &schema, time_limit, &wait_seconds, problem);
    schema_free(&schema);
    exporter->endpoint = collection->endpoint;
    exporter->not_before_ms = clock_now_ms() + wait_seconds * 1000;
    if (result == PUSH_FAILED)
        return STATE_FAILING;
    if (result == PUSH_REMARKED)
        return STATE_REMARKED;
    return result == PUSH_PARTIAL ? STATE_PARTIAL : STATE_WORKING;
}

static enum state try_push(struct exporter *exporter, struct time_limit *time_limit,
                           struct problem *problem)
{
    struct collection collection;

    if (!follow_pool(exporter, problem))
        return STATE_FAILING;
    enum consent consent = ask_consent(exporter, &collection, problem);
    if (consent != CONSENT_GIVEN)
        return consent == CONSENT_INVALID ? STATE_MISCONFIGURED : STATE_OFF;
    if (strcmp(collection.unknown_keys, exporter->unknown_keys) != 0)
        collection_warn(&collection);
    memcpy(exporter->unknown_keys, collection.unknown_keys, sizeof exporter->unknown_keys);
    enum state state = send_totals(exporter, &collection, time_limit, problem);
    collection_wipe(&collection);
    return state;
}

static void report(enum state state, const struct problem *problem)
{
    if (state == STATE_WORKING)
        diag_info("export works again");
    else if (state == STATE_REMARKED)
        diag_info("export was accepted, with a message: %s", problem->text);
    else if (state == STATE_PARTIAL)
        diag_warning("export is incomplete: %s", problem->text);
    else if (state == STATE_FAILING)
        diag_warning("export failed: %s", problem->text);
    else
        (state == STATE_OFF ? diag_info : diag_warning)("export is off: %s", problem->text);
}

static bool is_readable(int fd)
{
    return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 0) > 0;
}

/* False once it is time to stop. A push that is in flight at that time becomes the last. */
static bool push(struct exporter *exporter, int stop_fd)
{
    bool is_last = is_readable(stop_fd);
    struct problem problem;
    struct time_limit time_limit = {
        .deadline_ms = clock_now_ms() + (is_last ? LAST_PUSH_MS : PUSH_TIMEOUT_MS),
        .stop_fd = stop_fd,
        .grace_ms = LAST_PUSH_MS,
        .stopping = is_last,
    };
    enum state state = try_push(exporter, &time_limit, &problem);

    if (state != exporter->state)
        report(state, &problem);
    exporter->state = state;
    return !time_limit.stopping;
}

static bool await_turn(int timer, int stop_fd)
{
    struct pollfd watched[] = {{.fd = timer, .events = POLLIN}, {.fd = stop_fd, .events = POLLIN}};
    uint64_t periods;

    return TEMP_FAILURE_RETRY(poll(watched, COUNT_OF(watched), -1)) > 0 &&
           (!watched[0].revents || read(timer, &periods, sizeof periods) > 0);
}

int exporter_run(const struct master_plan *plan, int stop_fd)
{
    const struct itimerspec period = {{PERIOD_SECONDS, 0}, {PERIOD_SECONDS, 0}};
    struct exporter exporter = {.plan = plan};
    int timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    bool can_wait = timer >= 0 && timerfd_settime(timer, 0, &period, NULL) == 0;

    while (can_wait && push(&exporter, stop_fd))
        can_wait = await_turn(timer, stop_fd);
    if (!can_wait)
        diag_warning("export cannot keep time: %s", strerror(errno));
    config_free(exporter.config);
    if (timer >= 0)
        close(timer);
    return can_wait ? EX_OK : EX_OSERR;
}
