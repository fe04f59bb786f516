#include "fastcgi/fastcgi.h"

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

static void drop_spool(struct fastcgi *connection)
{
    free(connection->spool);
    connection->spool = NULL;
    connection->spool_length = 0;
}

static void cut_from_spool(struct fastcgi *connection, size_t start, size_t end)
{
    memmove(connection->spool + start, connection->spool + end, connection->spool_length - end);
    connection->spool_length -= end - start;
}

/* Answers the management record at `offset` in the spool, and takes it out. */
static bool answer_management(struct fastcgi *connection, size_t offset)
{
    char storage[FRAMING_BYTES];
    struct buffer reply = BUFFER_OVER(storage);
    struct text rest = {connection->spool + offset, connection->spool_length - offset};
    struct frame_record record;

    if (!frame_take_record(&rest, &record))
        return false;
    frame_answer_management(&record, FASTCGI_MAX_CONNECTIONS, &reply);
    cut_from_spool(connection, offset, connection->spool_length - rest.length);
    return send(connection->fd, reply.data, reply.length, MSG_NOSIGNAL) == (ssize_t)reply.length;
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
    drop_spool(connection);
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
    while (frame.state == FRAME_MANAGEMENT && answer_management(connection, frame.length))
        frame = frame_scan((struct text){spool, connection->spool_length}, body_limit);
    if (frame.state != FRAME_PARTIAL)
        return frame.state == FRAME_COMPLETE ? accept_spooled(connection, &frame, body_limit)
                                             : FASTCGI_BROKEN;
    /* A body that is too long will be refused, so the rest of it need not be kept. */
    cut_from_spool(connection, frame.excess_offset, frame.length);
    if (connection->spool_length == 0)
        drop_spool(connection);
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

/* Has libfcgi write a piece's records to `*fd`, which is -1 afterwards if libfcgi closed it. */
static bool encode(struct fastcgi *connection, int *fd, struct text piece, bool is_last)
{
    FCGX_Request *request = &connection->request;

    lend(request, *fd);
    FCGX_PutStr(piece.data, (int)piece.length, request->out);
    if (!is_last)
        return FCGX_FFlush(request->out) == 0 && FCGX_GetError(request->out) == 0;
    FCGX_Finish_r(request);
    free(connection->body);
    connection->body = NULL;
    *fd = request->ipcFd;
    return *fd >= 0;
}

/* libfcgi cannot take up a write that a full socket cut short, so it writes to a file in memory. */
static bool fill_outbox(struct fastcgi *connection, struct text piece, bool is_last)
{
    size_t capacity = piece.length + FRAMING_BYTES;
    int memory = memfd_create("response", MFD_CLOEXEC);
    ssize_t length = -1;

    connection->outbox = calloc(1, capacity + 1);
    if (connection->outbox && memory >= 0 && encode(connection, &memory, piece, is_last))
        length = pread(memory, connection->outbox, capacity, 0);
    if (memory >= 0)
        close(memory);
    connection->unsent = (struct text){connection->outbox, length > 0 ? (size_t)length : 0};
    return length >= 0;
}

static void give_up_answer(struct fastcgi *connection)
{
    connection->finished = true;
    connection->expects_piece = false;
    connection->unsent.length = 0;
}

bool fastcgi_flush(struct fastcgi *connection)
{
    struct text *unsent = &connection->unsent;
    ssize_t sent =
        unsent->length > 0 ? send(connection->fd, unsent->data, unsent->length, MSG_NOSIGNAL) : 0;

    if (sent > 0)
        *unsent = text_after(*unsent, (size_t)sent);
    else if (sent < 0 && errno != EAGAIN)
        give_up_answer(connection);
    if (unsent->length > 0)
        return false;
    free(connection->outbox);
    connection->outbox = NULL;
    return true;
}

void fastcgi_send(struct fastcgi *connection, struct text piece, bool is_last)
{
    bool retires = is_last && connection->retiring && !connection->finished;
    bool is_whole = is_last && !connection->expects_piece;

    connection->expects_piece = !is_last;
    /* A peer reads one answer before it asks for the next, so the socket has room for one piece. */
    if (is_whole && !retires) {
        connection->finished |= !encode(connection, &connection->fd, piece, true);
        return;
    }
    if (!fill_outbox(connection, piece, is_last)) {
        give_up_answer(connection);
    } else if (retires) {
        /*
         * nginx does not retry a POST, so closing a connection that it may use again costs a
         * request. It does not use one again if a stray byte comes with the end of an answer.
         */
        connection->unsent.length++;
        connection->finished = true;
    }
    fastcgi_flush(connection);
}

bool fastcgi_is_answering(const struct fastcgi *connection)
{
    return connection->expects_piece || connection->unsent.length > 0;
}

void fastcgi_close(struct fastcgi *connection)
{
    FCGX_Free(&connection->request, 0);
    if (connection->fd >= 0)
        close(connection->fd);
    free(connection->body);
    free(connection->spool);
    free(connection->outbox);
    *connection = (struct fastcgi){.fd = -1, .finished = true};
}
