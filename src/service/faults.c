#include "service/faults.h"

#include <string.h>

#include "base/diag.h"

static const struct {
    const char *what;
    const char *consequence;
    const char *ended;
} words[FAULT_COUNT] = {
    [FAULT_REDIS] = {"Redis is unavailable", "existing logs go on, and no new log is made",
                     "Redis is back"},
    [FAULT_VOLUME] = {"the volume cannot be written", "batches are refused until it can",
                      "the volume can be written again"},
    [FAULT_LOG] = {"a log cannot be written", "`usagelog status` says more",
                   "logs can be written again"},
    [FAULT_QUOTA] = {"the quota is full", "newcomers are refused until `usagelog reclaim` runs",
                     "the quota has room again"},
    [FAULT_NOT_HOSTED] = {"the web server expects a hosted pool",
                          "set SERVER_MODE=true and restart", ""},
    [FAULT_CONNECTIONS] = {"connections cannot be accepted", "they wait in the socket's queue",
                           "connections are accepted again"},
    [FAULT_STUCK] = {"the volume does not answer", "the requests that need it wait",
                     "the volume answers again"},
};

void faults_begin(struct faults *faults, enum fault fault, const char *cause)
{
    if (faults_active(faults, fault) || atomic_exchange(&faults->active[fault], true))
        return;
    size_t length = strnlen(cause, FAULTS_CAUSE_BYTES - 1);
    for (size_t i = 0; i < FAULTS_CAUSE_BYTES; i++)
        atomic_store(&faults->causes[fault][i], (char)(i < length ? cause[i] : 0));
    diag_warning("%s (%s); %s", words[fault].what, cause, words[fault].consequence);
}

void faults_describe(const struct faults *faults, enum fault fault, struct problem *description)
{
    char cause[FAULTS_CAUSE_BYTES];

    for (size_t i = 0; i < FAULTS_CAUSE_BYTES; i++)
        cause[i] = atomic_load(&faults->causes[fault][i]);
    problem_set(description, "%s (%s)", words[fault].what, cause);
}

void faults_end(struct faults *faults, enum fault fault)
{
    if (faults_active(faults, fault) && atomic_exchange(&faults->active[fault], false))
        diag_info("%s", words[fault].ended);
}
