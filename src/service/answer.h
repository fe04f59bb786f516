/* Every answer that the ingest route can give. */
#pragma once

#include "events/batch.h"

enum outcome {
    OUTCOME_WRITTEN,
    OUTCOME_HELLO,
    OUTCOME_PREFLIGHT,
    OUTCOME_DISABLED,
    OUTCOME_OPTED_OUT,
    OUTCOME_IGNORED,
    OUTCOME_INVALID,
    OUTCOME_QUOTA_FULL,
    OUTCOME_CREATION_LIMITED,
    OUTCOME_RATE_LIMITED,
    OUTCOME_LOG_FULL,
    OUTCOME_UNAVAILABLE,
    OUTCOME_COUNT,
};

enum answer {
    ANSWER_WRITTEN,
    ANSWER_HELLO,
    ANSWER_PREFLIGHT,
    ANSWER_DISABLED,
    ANSWER_OPTED_OUT,
    ANSWER_IGNORED,

    ANSWER_BAD_METHOD,
    ANSWER_TOO_LARGE,
    ANSWER_BAD_TYPE,
    ANSWER_NOT_JSON,
    ANSWER_NOT_A_BATCH,
    ANSWER_NOT_AN_EVENT,

    /*
     * The answers for an event that the schema refuses. answer_blames_schema needs them together.
     */
    ANSWER_UNKNOWN_EVENT,
    ANSWER_SERVER_ONLY,
    ANSWER_LOCAL_ONLY,
    ANSWER_WRONG_FIELDS,
    ANSWER_UNKNOWN_VALUE,
    ANSWER_RETIRED_VALUE,
    ANSWER_BAD_NUMBER,

    ANSWER_QUOTA_FULL,
    ANSWER_CREATION_LIMITED,
    ANSWER_RATE_LIMITED,
    ANSWER_LOG_FULL,

    ANSWER_NOT_HOSTED,
    ANSWER_VOLUME_FAILED,
    ANSWER_LOCK_TAKEN,
    ANSWER_OVERLOADED,
    ANSWER_NO_REDIS,
    ANSWER_SESSION_CLOSED,
    ANSWER_NO_MEMORY,
    ANSWER_COUNT,

    ANSWER_NONE, /* no answer has been decided yet */
};

struct answer_form {
    unsigned status;
    enum outcome outcome;
    const char *message; /* of an error; it needs no escaping in JSON */
    const char *reason;  /* the metrics' label for an invalid request */
};

const struct answer_form *answer_form(enum answer answer);
const char *answer_outcome_name(enum outcome outcome);

/* For BATCH_OUTSIDE_SCHEMA, call answer_for_event with the event's fault instead. */
enum answer answer_for_batch(enum batch_fault fault);
enum answer answer_for_event(enum event_fault fault);

/* Whether it is one that answer_for_event gives. */
bool answer_blames_schema(enum answer answer);
