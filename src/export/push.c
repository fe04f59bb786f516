#include "export/push.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>

#include "export/curl.h"
#include "export/payload.h"

enum push_result push_prepare(char **payload, const struct settings *settings,
                              const struct schema *schema, const char *machine_id,
                              struct problem *problem)
{
    struct tally tally;
    bool is_complete = tally_read(&tally, settings, schema, NULL, problem) == TALLY_OK;

    *payload = payload_build(&tally, machine_id, time(NULL));
    tally_free(&tally);
    if (!*payload) {
        problem_set(problem, "out of memory");
        return PUSH_FAILED;
    }
    if (!is_complete)
        problem_locate(problem, "the payload has no totals");
    return is_complete ? PUSH_COMPLETE : PUSH_PARTIAL;
}

static const char *advice_for(uint64_t status)
{
    if (status == 401 || status == 403)
        return "; check remote_write_auth_token, and that the endpoint accepts OTLP/HTTP JSON";
    if (status / 100 == 4)
        return "; the endpoint must accept OTLP/HTTP JSON";
    return status / 100 == 3 ? "; redirects are not followed, so name the final URL" : "";
}

/* OTLP's JSON may spell a 64-bit number as a string or as a number. */
static uint64_t read_count(const json_t *value)
{
    uint64_t count = 0;

    if (json_integer_value(value) > 0)
        return (uint64_t)json_integer_value(value);
    return text_to_number(text_from(json_string_value(value)), &count) ? count : 0;
}

static bool check_acceptance(const json_t *partial, const char *token, struct problem *problem)
{
    uint64_t rejected = read_count(json_object_get(partial, "rejectedDataPoints"));
    const char *message = json_string_value(json_object_get(partial, "errorMessage"));
    bool has_message = message && message[0];

    if (rejected == 0 && !has_message)
        return true;
    if (!has_message || (token[0] && strstr(message, token)))
        message = "no reason to show";
    return FAIL(problem, "the endpoint rejected %" PRIu64 " of the points: %.300s", rejected,
                message);
}

static enum push_result judge(const struct curl_answer *answer, const char *token,
                              struct problem *problem)
{
    if (answer->status / 100 != 2) {
        problem_set(problem, "the answer was HTTP %" PRIu64 "%s", answer->status,
                    advice_for(answer->status));
        return PUSH_FAILED;
    }
    json_t *body = json_loadb(answer->body, answer->length, 0, NULL);
    bool accepted = check_acceptance(json_object_get(body, "partialSuccess"), token, problem);
    json_decref(body);
    return accepted ? PUSH_COMPLETE : PUSH_PARTIAL;
}

enum push_result push_send(const struct collection *collection, const struct settings *settings,
                           const struct schema *schema, struct patience *patience,
                           struct problem *problem)
{
    struct curl_answer answer;
    char *payload;
    enum push_result prepared =
        push_prepare(&payload, settings, schema, collection->machine_id, problem);
    bool answered =
        payload && curl_post(collection, text_from(payload), patience, &answer, problem);
    enum push_result sent = answered ? judge(&answer, collection->token, problem) : PUSH_FAILED;

    free(payload);
    return sent == PUSH_COMPLETE ? prepared : sent;
}
