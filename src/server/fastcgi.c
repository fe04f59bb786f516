#include "server/fastcgi.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/file.h"

enum { FRAMING_BYTES = 256, DISCARD_BYTES = 4096 };

void fastcgi_open(struct fastcgi *connection, int fd)
{
    *connection = (struct fastcgi){.fd = fd};
    FCGX_InitRequest(&connection->request, -1, 0);
}

/*
 * Lends libfcgi a descriptor. On an error it closes what it has been lent, so it is told not to
 * spend two seconds draining it first.
 */
static void lend(FCGX_Request *request, int fd)
{
    request->ipcFd = fd;
    request->keepConnection = 1;
    request->detached = 1;
}

static bool read_body(struct fastcgi *connection, size_t length)
{
    FCGX_Stream *in = connection->request.in;
    char discarded[DISCARD_BYTES];

    connection->body = malloc(length + 1);
    if (!connection->body)
        return false;
    connection->body_length = (size_t)FCGX_GetStr(connection->body, (int)length, in);
    while (FCGX_GetStr(discarded, sizeof discarded, in) > 0)
        continue;
    return FCGX_GetError(in) == 0;
}

/* Has libfcgi read the complete request in `*fd`, which is -1 afterwards if libfcgi closed it. */
static enum fastcgi_progress accept_request(struct fastcgi *connection, int *fd,
                                            const struct frame *frame, size_t body_limit)
{
    FCGX_Request *request = &connection->request;
    size_t length = frame->body_length <= body_limit ? frame->body_length : body_limit + 1;

    lend(request, *fd);
    bool accepted = FCGX_Accept_r(request) >= 0 && read_body(connection, length);
    *fd = request->ipcFd;
    connection->finished |= !request->keepConnection;
    return accepted ? FASTCGI_REQUEST : FASTCGI_BROKEN;
}

/* libfcgi reads only from a descriptor, so a spooled request goes through a file in memory. */
static enum fastcgi_progress accept_spooled(struct fastcgi *connection, const struct frame *frame,
                                            size_t body_limit)
{
    enum fastcgi_progress progress = FASTCGI_BROKEN;
    int fd = memfd_create("request", MFD_CLOEXEC);

    if (fd >= 0 && file_write_all(fd, (struct text){connection->spool, frame->length}) == 0 &&
        lseek(fd, 0, SEEK_SET) == 0)
        progress = accept_request(connection, &fd, frame, body_limit);
    if (fd >= 0)
        close(fd);
    connection->finished |= connection->spool_length > frame->length;
    free(connection->spool);
    connection->spool = NULL;
    connection->spool_length = 0;
    return progress;
}

static enum fastcgi_progress nothing_read(ssize_t count)
{
    return count < 0 && errno == EAGAIN ? FASTCGI_WAITING : FASTCGI_CLOSED;
}

static enum fastcgi_progress receive_piece(struct fastcgi *connection, size_t body_limit)
{
    char *spool = connection->spool;
    ssize_t count = recv(connection->fd, spool + connection->spool_length,
                         FRAME_MAX_BYTES - connection->spool_length, 0);

    if (count <= 0)
        return nothing_read(count) == FASTCGI_WAITING ? FASTCGI_WAITING : FASTCGI_BROKEN;
    connection->spool_length += (size_t)count;

    struct frame frame = frame_scan((struct text){spool, connection->spool_length}, body_limit);
    if (frame.state != FRAME_PARTIAL)
        return frame.state == FRAME_COMPLETE ? accept_spooled(connection, &frame, body_limit)
                                             : FASTCGI_BROKEN;
    /* A body that is too long will be refused, so the rest of it need not be kept. */
    memmove(spool + frame.excess_offset, spool + frame.length,
            connection->spool_length - frame.length);
    connection->spool_length -= frame.length - frame.excess_offset;
    return connection->spool_length < FRAME_MAX_BYTES ? FASTCGI_WAITING : FASTCGI_BROKEN;
}

/* nginx sends a request in one write, so nearly always the first look finds all of it. */
enum fastcgi_progress fastcgi_receive(struct fastcgi *connection,
                                      char scratch[static FRAME_MAX_BYTES], size_t body_limit,
                                      int64_t now_ms)
{
    if (connection->spool)
        return receive_piece(connection, body_limit);

    ssize_t count = recv(connection->fd, scratch, FRAME_MAX_BYTES, MSG_PEEK);
    if (count <= 0)
        return nothing_read(count);
    struct frame frame = frame_scan((struct text){scratch, (size_t)count}, body_limit);
    if (frame.state == FRAME_COMPLETE && frame.length == (size_t)count)
        return accept_request(connection, &connection->fd, &frame, body_limit);

    connection->spool = malloc(FRAME_MAX_BYTES);
    connection->spooled_since_ms = now_ms;
    return connection->spool ? receive_piece(connection, body_limit) : FASTCGI_BROKEN;
}

/* Returns `fd`, or -1 if libfcgi could not write to it and has closed it. */
static int finish_request(struct fastcgi *connection, int fd, struct text response)
{
    FCGX_Request *request = &connection->request;

    lend(request, fd);
    FCGX_PutStr(response.data, (int)response.length, request->out);
    FCGX_Finish_r(request);
    free(connection->body);
    connection->body = NULL;
    return request->ipcFd;
}

/*
 * nginx does not retry a POST, so closing a connection that it may use again costs a request. It
 * does not use one again if a stray byte comes in the same write as the end of an answer.
 */
static void send_last(struct fastcgi *connection, int memory, struct text response)
{
    char records[FASTCGI_MAX_RESPONSE_BYTES + FRAMING_BYTES] = {0};

    connection->finished = true;
    if (finish_request(connection, memory, response) < 0)
        return;
    ssize_t length = pread(memory, records, sizeof records - 1, 0);
    if (length > 0)
        send(connection->fd, records, (size_t)length + 1, MSG_NOSIGNAL);
    close(memory);
}

void fastcgi_send(struct fastcgi *connection, struct text response)
{
    bool is_last = connection->retiring && !connection->finished;
    int memory = is_last ? memfd_create("response", MFD_CLOEXEC) : -1;

    if (memory >= 0)
        send_last(connection, memory, response);
    else
        connection->fd = finish_request(connection, connection->fd, response);
    connection->finished |= connection->fd < 0;
}

void fastcgi_close(struct fastcgi *connection)
{
    FCGX_Free(&connection->request, 0);
    if (connection->fd >= 0)
        close(connection->fd);
    free(connection->body);
    free(connection->spool);
}
