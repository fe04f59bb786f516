#include "export/push.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <time.h>

#include "export/curl.h"
#include "export/payload.h"

enum { LONGEST_WAIT_SECONDS = 24 * 60 * 60 };

/* Prometheus keeps milliseconds, and refuses two values that have one time. */
static uint64_t unix_time_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

enum push_result push_prepare(char **payload, const struct settings *settings,
                              const struct schema *schema, const char *machine_id,
                              struct problem *problem)
{
    struct tally tally;
    bool is_complete = tally_read(&tally, settings, schema, NULL, problem);

    *payload = payload_build(&tally, machine_id, unix_time_ms());
    tally_free(&tally);
    if (!*payload) {
        problem_set(problem, "out of memory");
        return PUSH_FAILED;
    }
    if (!is_complete)
        problem_locate(problem, "the payload has no totals");
    return is_complete ? PUSH_COMPLETE : PUSH_PARTIAL;
}

/* Retry-After is a number of seconds or a date. Anything else asks for no wait. */
static int64_t read_wait(const struct curl_answer *answer)
{
    struct text retry_after;
    char text[sizeof "Thu, 01 Jan 1970 00:00:00 GMT"];
    struct tm date = {0};
    uint64_t seconds;

    curl_find_header(answer, "Retry-After", &retry_after);
    if (!text_to_number(retry_after, &seconds)) {
        bool is_date = text_copy(retry_after, text, sizeof text) &&
                       strptime(text, "%a, %d %b %Y %H:%M:%S GMT", &date);
        time_t left = is_date ? timegm(&date) - time(NULL) : 0;
        seconds = left > 0 ? (uint64_t)left : 0;
    }
    return seconds < LONGEST_WAIT_SECONDS ? (int64_t)seconds : LONGEST_WAIT_SECONDS;
}

static const char *advice_for(uint64_t status)
{
    if (status == 401 || status == 403)
        return "; check remote_write_auth_token, and that the endpoint accepts OTLP/HTTP JSON";
    if (status == 429)
        return "; the endpoint is limiting its senders";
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

static enum push_result check_acceptance(const json_t *partial, const char *token,
                                         struct problem *problem)
{
    uint64_t rejected = read_count(json_object_get(partial, "rejectedDataPoints"));
    const char *message = json_string_value(json_object_get(partial, "errorMessage"));
    bool has_message = message && message[0];

    if (rejected == 0 && !has_message)
        return PUSH_COMPLETE;
    if (!has_message || (token[0] && strstr(message, token)))
        message = "no reason to show";
    if (rejected == 0) {
        problem_set(problem, "%.300s", message);
        return PUSH_REMARKED;
    }
    problem_set(problem, "the endpoint rejected %" PRIu64 " of the points: %.300s", rejected,
                message);
    return PUSH_PARTIAL;
}

/*
 * A receiver's answer to a success may be JSON, empty or a bare word, under any Content-Type. Only
 * an answer that starts like HTML is taken for a failure.
 */
static bool check_delivery(const struct curl_answer *answer, int64_t *wait_seconds,
                           struct problem *problem)
{
    struct text body = text_trim(text_without_bom(answer->body));

    if (answer->status / 100 == 2)
        return !text_skip(&body, TEXT("<")) ||
               FAIL(problem, "the answer was a web page, such as a login form; check "
                             "remote_write_endpoint and remote_write_auth_token");
    *wait_seconds = read_wait(answer);
    if (*wait_seconds > 0)
        return FAIL(problem,
                    "the answer was HTTP %" PRIu64 "; the endpoint asks for a wait of %" PRId64
                    " s",
                    answer->status, *wait_seconds);
    return FAIL(problem, "the answer was HTTP %" PRIu64 "%s", answer->status,
                advice_for(answer->status));
}

static enum push_result read_answer(const struct curl_answer *answer, const char *token,
                                    int64_t *wait_seconds, struct problem *problem)
{
    if (!check_delivery(answer, wait_seconds, problem))
        return PUSH_FAILED;
    json_t *body = json_loadb(answer->body.data, answer->body.length, JSON_DISABLE_EOF_CHECK, NULL);
    enum push_result result =
        check_acceptance(json_object_get(body, "partialSuccess"), token, problem);
    json_decref(body);
    return result;
}

enum push_result push_send(const struct collection *collection, const struct settings *settings,
                           const struct schema *schema, struct time_limit *time_limit,
                           int64_t *wait_seconds, struct problem *problem)
{
    struct curl_answer answer;
    struct problem sending;
    char *payload;

    *wait_seconds = 0;
    enum push_result prepared =
        push_prepare(&payload, settings, schema, collection->machine_id, problem);
    if (!payload)
        return prepared;
    struct curl_request request = {.endpoint = &collection->endpoint,
                                   .authorities = &settings->authorities,
                                   .payload = text_from(payload),
                                   .token = collection->token};
    enum push_result sent = curl_send(&request, time_limit, &answer, &sending)
                                ? read_answer(&answer, collection->token, wait_seconds, &sending)
                                : PUSH_FAILED;

    free(payload);
    if (sent == PUSH_COMPLETE || sent < prepared)
        return prepared;
    *problem = sending;
    return sent;
}
