#include "pool/ping.h"

#include <errno.h>
#include <fastcgi.h>
#include <unistd.h>

#include "fastcgi/fastcgi.h"
#include "pool/listener.h"

enum { TIMEOUT_SECONDS = 3, MESSAGE_BYTES = 2 * FASTCGI_MAX_PIECE_BYTES, REQUEST_ID = 1 };

enum question { ASK_READYZ, ASK_STATUS };

static void add_parameter(struct buffer *parameters, struct text name, struct text start,
                          struct text end)
{
    uint32_t long_length = htonl(0x80000000U | (uint32_t)(start.length + end.length));

    buffer_add_byte(parameters, (char)name.length);
    buffer_add(parameters, (struct text){(const char *)&long_length, sizeof long_length});
    buffer_add(parameters, name);
    buffer_add(parameters, start);
    buffer_add(parameters, end);
}

static void write_request(struct buffer *request, const char *base_path, enum question question)
{
    FCGI_BeginRequestBody begin = {.roleB0 = FCGI_RESPONDER};
    char storage[MESSAGE_BYTES];
    struct buffer parameters = BUFFER_OVER(storage);

    add_parameter(&parameters, TEXT("REQUEST_METHOD"), TEXT("GET"), TEXT(""));
    add_parameter(&parameters, TEXT("DOCUMENT_URI"), text_from(base_path),
                  question == ASK_READYZ ? TEXT("api/event-log/readyz")
                                         : TEXT("api/event-log/healthz"));
    /* A pool that is too old to know the parameter answers healthz instead. */
    if (question == ASK_STATUS)
        add_parameter(&parameters, TEXT("USAGE_ASK_STATUS"), TEXT("1"), TEXT(""));
    frame_add_record(request, FCGI_BEGIN_REQUEST, REQUEST_ID,
                     (struct text){(const char *)&begin, sizeof begin});
    frame_add_record(request, FCGI_PARAMS, REQUEST_ID, buffer_text(&parameters));
    frame_add_record(request, FCGI_PARAMS, REQUEST_ID, TEXT(""));
    frame_add_record(request, FCGI_STDIN, REQUEST_ID, TEXT(""));
}

/* Sends `message`, and replaces it with all that comes back. Returns 0 or an errno value. */
static int converse(int fd, const struct listener *pool, struct buffer *message)
{
    struct timeval timeout = {.tv_sec = TIMEOUT_SECONDS};

    if (setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) != 0 ||
        setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout) != 0 ||
        connect(fd, (const struct sockaddr *)&pool->address, pool->address_length) != 0 ||
        send(fd, message->data, message->length, MSG_NOSIGNAL) < 0)
        return errno;
    ssize_t length = recv(fd, message->data, message->capacity, MSG_WAITALL);
    if (length < 0)
        return errno == EAGAIN ? ETIMEDOUT : errno;
    message->length = (size_t)length;
    return 0;
}

/* Moves the CGI response to the front of `message`, and drops the records around it. */
static void unwrap(struct buffer *message)
{
    struct text records = buffer_text(message);

    message->length = 0;
    for (struct frame_record record; frame_take_record(&records, &record);) {
        if (record.type == FCGI_STDOUT) {
            memmove(message->data + message->length, record.content.data, record.content.length);
            message->length += record.content.length;
        }
    }
}

static struct text body_of(struct text response)
{
    while (text_trim(text_take(&response, '\n')).length > 0)
        continue;
    return text_trim(response);
}

/* Leaves the CGI response in `message`. */
static enum ping_result ask(const struct settings *settings, enum question question,
                            struct buffer *message, struct problem *problem)
{
    struct listener pool;

    if (!listener_resolve(&pool, settings->listen, problem))
        return PING_NO_POOL;
    write_request(message, settings->base_path, question);
    int fd = socket(pool.address.ss_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    int error = fd < 0 ? errno : converse(fd, &pool, message);
    if (fd >= 0)
        close(fd);
    if (!error) {
        unwrap(message);
        error = message->length == 0 ? ECONNRESET : 0;
    }
    if (!error)
        return PING_ANSWERED;
    problem_set(problem, "no pool answers on %s: %s", settings->listen, strerror(error));
    return error == EACCES ? PING_FORBIDDEN : PING_NO_POOL;
}

enum ping_result ping_pool(const struct settings *settings, struct ping_reply *reply,
                           struct problem *problem)
{
    char storage[MESSAGE_BYTES];
    struct buffer message = BUFFER_OVER(storage);
    enum ping_result result = ask(settings, ASK_READYZ, &message, problem);

    if (result != PING_ANSWERED)
        return result;
    struct text response = buffer_text(&message);
    struct text state = body_of(response);
    reply->ready = text_skip(&response, TEXT("Status: 200"));
    if (text_is_made_of(state, TEXT_LOWER_CASE) &&
        text_copy(state, reply->state, sizeof reply->state))
        return PING_ANSWERED;
    problem_set(problem, "%s gave no answer to readyz; use the pool's own BASE_PATH",
                settings->listen);
    return PING_NOT_UNDERSTOOD;
}

enum ping_result ping_for_diagnosis(const struct settings *settings, json_t **diagnosis,
                                    struct problem *problem)
{
    char storage[MESSAGE_BYTES];
    struct buffer message = BUFFER_OVER(storage);
    enum ping_result result = ask(settings, ASK_STATUS, &message, problem);

    *diagnosis = NULL;
    if (result != PING_ANSWERED)
        return result;
    struct text body = body_of(buffer_text(&message));
    json_t *document = json_loadb(body.data, body.length, 0, NULL);
    if (json_is_object(json_object_get(document, "outcomes"))) {
        *diagnosis = document;
        return PING_ANSWERED;
    }
    json_decref(document);
    problem_set(problem,
                "the running pool is older than this command, and cannot say how it fares");
    return PING_NOT_UNDERSTOOD;
}
