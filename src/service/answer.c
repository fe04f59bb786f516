#include "service/answer.h"

static const struct answer_form forms[ANSWER_COUNT] = {
    [ANSWER_WRITTEN] = {204, OUTCOME_WRITTEN, NULL, NULL},
    [ANSWER_HELLO] = {204, OUTCOME_HELLO, NULL, NULL},
    [ANSWER_PREFLIGHT] = {204, OUTCOME_PREFLIGHT, NULL, NULL},
    [ANSWER_DISABLED] = {204, OUTCOME_DISABLED, NULL, NULL},
    [ANSWER_OPTED_OUT] = {204, OUTCOME_OPTED_OUT, NULL, NULL},
    [ANSWER_IGNORED] = {204, OUTCOME_IGNORED, NULL, NULL},

    [ANSWER_BAD_METHOD] = {405, OUTCOME_INVALID, "expected POST", "method"},
    [ANSWER_TOO_LARGE] = {413, OUTCOME_INVALID, "expected a body of at most 16384 bytes",
                          "too_large"},
    [ANSWER_BAD_TYPE] = {400, OUTCOME_INVALID, "expected the type application/json",
                         "content_type"},
    [ANSWER_NOT_JSON] = {400, OUTCOME_INVALID, "expected well-formed JSON in UTF-8", "json"},
    [ANSWER_NOT_A_BATCH] = {400, OUTCOME_INVALID,
                            "expected an object in which events is a list of 1 to 50 items",
                            "batch"},
    [ANSWER_NOT_AN_EVENT] = {422, OUTCOME_INVALID,
                             "expected each item to be an object with just event and details",
                             "event_shape"},
    [ANSWER_UNKNOWN_EVENT] = {422, OUTCOME_INVALID, "expected an event that the schema lists",
                              "unknown_event"},
    [ANSWER_SERVER_ONLY] = {422, OUTCOME_INVALID, "expected an event that a client may send",
                            "server_only"},
    [ANSWER_LOCAL_ONLY] = {422, OUTCOME_INVALID,
                           "expected an event and values that a hosted site records", "local_only"},
    [ANSWER_WRONG_FIELDS] = {422, OUTCOME_INVALID,
                             "expected details to have exactly the event's fields", "fields"},
    [ANSWER_UNKNOWN_VALUE] = {422, OUTCOME_INVALID,
                              "expected a value that the schema lists for each field",
                              "unknown_value"},
    [ANSWER_RETIRED_VALUE] = {422, OUTCOME_INVALID,
                              "expected values that the schema has not retired", "retired_value"},
    [ANSWER_BAD_NUMBER] = {422, OUTCOME_INVALID,
                           "expected a number that is not negative, or one of the field's buckets",
                           "number"},

    [ANSWER_QUOTA_FULL] = {507, OUTCOME_QUOTA_FULL, "expected room for another log", NULL},
    [ANSWER_CREATION_LIMITED] = {429, OUTCOME_CREATION_LIMITED,
                                 "expected fewer new logs in a minute", NULL},
    [ANSWER_RATE_LIMITED] = {429, OUTCOME_RATE_LIMITED, "expected fewer batches in a minute", NULL},
    [ANSWER_LOG_FULL] = {507, OUTCOME_LOG_FULL, "expected room for the batch in its log", NULL},

    [ANSWER_NOT_HOSTED] = {503, OUTCOME_UNAVAILABLE,
                           "expected a hosted pool, but SERVER_MODE is not true", NULL},
    [ANSWER_VOLUME_FAILED] = {503, OUTCOME_UNAVAILABLE, "expected a log that can be written", NULL},
    [ANSWER_LOCK_TAKEN] = {503, OUTCOME_UNAVAILABLE,
                           "expected the log's lock to be free within a second", NULL},
    [ANSWER_OVERLOADED] = {503, OUTCOME_UNAVAILABLE,
                           "expected the batch's turn to come within 10 seconds, and before a stop",
                           NULL},
    [ANSWER_NO_REDIS] = {503, OUTCOME_UNAVAILABLE, "expected Redis to be up, which a new log needs",
                         NULL},
    [ANSWER_SESSION_CLOSED] = {503, OUTCOME_UNAVAILABLE, "expected a session that can take an ID",
                               NULL},
    [ANSWER_NO_MEMORY] = {503, OUTCOME_UNAVAILABLE, "expected the pool to have memory to spare",
                          NULL},
};

const struct answer_form *answer_form(enum answer answer)
{
    return &forms[answer];
}

const char *answer_outcome_name(enum outcome outcome)
{
    static const char *const names[OUTCOME_COUNT] = {
        [OUTCOME_WRITTEN] = "written",           [OUTCOME_PREFLIGHT] = "preflight",
        [OUTCOME_DISABLED] = "disabled",         [OUTCOME_OPTED_OUT] = "opted_out",
        [OUTCOME_IGNORED] = "ignored",           [OUTCOME_INVALID] = "invalid",
        [OUTCOME_QUOTA_FULL] = "quota_full",     [OUTCOME_CREATION_LIMITED] = "creation_limited",
        [OUTCOME_RATE_LIMITED] = "rate_limited", [OUTCOME_LOG_FULL] = "log_full",
        [OUTCOME_UNAVAILABLE] = "unavailable",   [OUTCOME_HELLO] = "hello",
    };

    return names[outcome];
}

enum answer answer_for_batch(enum batch_fault fault)
{
    static const enum answer by_batch[] = {
        [BATCH_NOT_JSON] = ANSWER_NOT_JSON,
        [BATCH_NOT_A_BATCH] = ANSWER_NOT_A_BATCH,
        [BATCH_NOT_AN_EVENT] = ANSWER_NOT_AN_EVENT,
        [BATCH_HELLO] = ANSWER_HELLO,
    };

    return by_batch[fault];
}

enum answer answer_for_event(enum event_fault fault)
{
    static const enum answer by_event[] = {
        [EVENT_UNKNOWN] = ANSWER_UNKNOWN_EVENT,       [EVENT_SERVER_ONLY] = ANSWER_SERVER_ONLY,
        [EVENT_LOCAL_ONLY] = ANSWER_LOCAL_ONLY,       [EVENT_UNKNOWN_FIELD] = ANSWER_WRONG_FIELDS,
        [EVENT_REPEATED_FIELD] = ANSWER_WRONG_FIELDS, [EVENT_MISSING_FIELD] = ANSWER_WRONG_FIELDS,
        [EVENT_UNKNOWN_VALUE] = ANSWER_UNKNOWN_VALUE, [EVENT_RETIRED_VALUE] = ANSWER_RETIRED_VALUE,
        [EVENT_BAD_NUMBER] = ANSWER_BAD_NUMBER,
    };

    return by_event[fault];
}

bool answer_blames_schema(enum answer answer)
{
    return answer >= ANSWER_UNKNOWN_EVENT && answer <= ANSWER_BAD_NUMBER;
}
