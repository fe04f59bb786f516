#include "health/health.h"

#include "base/address.h"
#include "service/volume.h"

static uint64_t total(const struct service *service, size_t counter)
{
    return stats_total(&service->shared->stats, service->settings->workers, counter);
}

static struct symptom_moment moment_with(const struct service *service, uint64_t successes)
{
    return (struct symptom_moment){service->now_us / 1000,
                                   atomic_load(&service->shared->stats.reloads), successes};
}

static bool limits_newcomers(enum answer answer)
{
    return answer == ANSWER_CREATION_LIMITED || answer == ANSWER_QUOTA_FULL;
}

/* For a refusal that hits only newcomers, only a new log counts as a success. */
static struct symptom_moment moment_for_answer(const struct service *service, enum answer answer)
{
    bool hits_newcomers = limits_newcomers(answer) || answer == ANSWER_NO_REDIS;

    return moment_with(service, total(service, hits_newcomers ? COUNTER_NEW_LOGS
                                                              : COUNTER_ANSWERS + ANSWER_WRITTEN));
}

static struct symptom_moment moment_for_paths(const struct service *service)
{
    uint64_t requests = 0;

    for (enum answer answer = 0; answer < ANSWER_COUNT; answer++)
        requests += total(service, COUNTER_ANSWERS + answer);
    return moment_with(service, requests);
}

static bool is_failure(enum answer answer)
{
    return answer == ANSWER_LOG_FULL || answer_form(answer)->outcome == OUTCOME_UNAVAILABLE;
}

/* Whether it is a private address, which suggests that it is a proxy's and not a visitor's. */
static bool is_private(struct text address)
{
    static const struct {
        uint32_t network;
        unsigned bits;
    } ranges[] = {
        {0x0a000000, 8},  /* 10.0.0.0 */
        {0x64400000, 10}, /* 100.64.0.0 */
        {0xa9fe0000, 16}, /* 169.254.0.0 */
        {0xac100000, 12}, /* 172.16.0.0 */
        {0xc0a80000, 16}, /* 192.168.0.0 */
    };
    struct in6_addr ip;
    uint32_t ipv4;

    if (!address_parse_ip(&ip, address))
        return text_equals(address, TEXT("unix:"));
    memcpy(&ipv4, &ip.s6_addr[sizeof ip - sizeof ipv4], sizeof ipv4);
    for (size_t i = 0; IN6_IS_ADDR_V4MAPPED(&ip) && i < COUNT_OF(ranges); i++)
        if ((ntohl(ipv4) ^ ranges[i].network) >> (32 - ranges[i].bits) == 0)
            return true;
    return address_is_loopback(&ip) || IN6_IS_ADDR_LINKLOCAL(&ip) ||
           (ip.s6_addr[0] & 0xfe) == 0xfc; /* fc00::/7 */
}

void health_note_answer(struct service *service, const struct exchange *exchange)
{
    enum answer answer = exchange->answer;

    stats_start_minute(service->stats, service->now_us / 1000);
    stats_add(service->stats, COUNTER_NEW_LOGS, exchange->batch.made_log);
    if ((answer == ANSWER_WRITTEN || answer == ANSWER_HELLO) && exchange->batch.is_hosted)
        cookie_watch_note(&service->shared->stats.cookies, !exchange->batch.identity.is_new,
                          exchange->request.address, service->now_us / 1000);
    if (answer == ANSWER_CREATION_LIMITED)
        stats_add(service->stats, COUNTER_LIMITED_PRIVATELY, is_private(exchange->request.address));
    if (limits_newcomers(answer) || is_failure(answer))
        symptom_note(&service->shared->stats.refusals[answer], moment_for_answer(service, answer));
}

void health_note_unknown_path(struct service *service)
{
    stats_start_minute(service->stats, service->now_us / 1000);
    stats_add(service->stats, COUNTER_UNKNOWN_PATHS, 1);
    symptom_note(&service->shared->stats.unknown_paths, moment_for_paths(service));
}

uint64_t health_recent(const struct service *service, size_t counter)
{
    return stats_recent(&service->shared->stats, service->settings->workers, counter,
                        service->now_us / 1000);
}

/* Some causes can be seen to have gone, without waiting for a batch. */
static bool is_cured(const struct service *service, enum answer answer)
{
    const struct faults *faults = &service->shared->faults;

    if (answer == ANSWER_NO_REDIS)
        return !faults_active(faults, FAULT_REDIS);
    return answer == ANSWER_VOLUME_FAILED && !faults_active(faults, FAULT_LOG) &&
           volume_error(service) == 0;
}

static bool persists(const struct service *service, enum answer answer)
{
    return symptom_persists(&service->shared->stats.refusals[answer],
                            moment_for_answer(service, answer));
}

bool health_fails_batches(const struct service *service, enum answer answer)
{
    return is_failure(answer) && persists(service, answer) && !is_cured(service, answer);
}

bool health_fails_every_batch(const struct service *service)
{
    for (enum answer answer = 0; answer < ANSWER_COUNT; answer++)
        if (health_fails_batches(service, answer) &&
            symptom_is_total(&service->shared->stats.refusals[answer],
                             moment_for_answer(service, answer)))
            return true;
    return false;
}

bool health_limits_newcomers(const struct service *service, enum answer answer)
{
    return limits_newcomers(answer) && persists(service, answer);
}

uint64_t health_newcomers_in_busiest_minute(const struct service *service)
{
    const size_t counters[] = {COUNTER_NEW_LOGS, COUNTER_ANSWERS + ANSWER_CREATION_LIMITED,
                               COUNTER_ANSWERS + ANSWER_QUOTA_FULL};

    return stats_recent_peak(&service->shared->stats, service->settings->workers, counters,
                             COUNT_OF(counters), service->now_us / 1000);
}

uint64_t health_round_up(uint64_t number)
{
    uint64_t unit = 1;

    while (number / unit >= 10)
        unit *= 10;
    return (number + unit - 1) / unit * unit;
}

bool health_gets_unknown_paths(const struct service *service)
{
    return symptom_persists(&service->shared->stats.unknown_paths, moment_for_paths(service));
}
