#include "server/ping.h"

#include <errno.h>
#include <fastcgi.h>
#include <unistd.h>

#include "server/frame.h"
#include "server/listener.h"

enum { TIMEOUT_SECONDS = 3, MESSAGE_BYTES = 4096, REQUEST_ID = 1 };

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

static void write_request(struct buffer *request, const char *base_path)
{
    FCGI_BeginRequestBody begin = {.roleB0 = FCGI_RESPONDER};
    char storage[MESSAGE_BYTES];
    struct buffer parameters = BUFFER_OVER(storage);

    add_parameter(&parameters, TEXT("REQUEST_METHOD"), TEXT("GET"), TEXT(""));
    add_parameter(&parameters, TEXT("DOCUMENT_URI"), text_from(base_path),
                  TEXT("api/event-log/readyz"));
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

static bool read_reply(struct text records, struct ping_reply *reply)
{
    struct frame_record record;

    if (!frame_take_record(&records, &record) || record.type != FCGI_STDOUT)
        return false;
    struct text rest = record.content;
    reply->ready = text_skip(&rest, TEXT("Status: 200"));
    while (text_trim(text_take(&rest, '\n')).length > 0)
        continue;
    return text_is_made_of(text_trim(rest), "abcdefghijklmnopqrstuvwxyz") &&
           text_copy(text_trim(rest), reply->state, sizeof reply->state);
}

bool ping_pool(const struct settings *settings, struct ping_reply *reply, struct problem *problem)
{
    char storage[MESSAGE_BYTES];
    struct buffer message = BUFFER_OVER(storage);
    struct listener pool;

    if (!listener_resolve(&pool, settings->listen, problem))
        return false;
    write_request(&message, settings->base_path);
    int fd = socket(pool.address.ss_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    int error = fd < 0 ? errno : converse(fd, &pool, &message);
    if (fd >= 0)
        close(fd);
    if (error)
        return FAIL(problem, "no pool answers on %s: %s", settings->listen, strerror(error));
    return read_reply(buffer_text(&message), reply) ||
           FAIL(problem, "%s gave no answer to readyz; use the pool's own BASE_PATH",
                settings->listen);
}
