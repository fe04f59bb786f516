#include "fastcgi/fastcgi.h"

#include <errno.h>
#include <fastcgi.h>
#include <fcgiapp.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/file.h"

enum { FRAMING_BYTES = 256, DISCARD_BYTES = 4096 };

bool fastcgi_init(void)
{
    return FCGX_Init() == 0;
}

void fastcgi_open(struct fastcgi *connection, int fd)
{
    *connection = (struct fastcgi){.fd = fd};
}

/* Copies the parameters, and makes room for the body after them. */
static bool keep_parameters(struct fastcgi *connection, char *const *parameters, size_t body_length)
{
    size_t count = 0, bytes = 0;

    for (; parameters[count]; count++)
        bytes += strlen(parameters[count]) + 1;
    char **kept = malloc((count + 1) * sizeof *kept + bytes + body_length);
    if (!kept)
        return false;
    char *next = (char *)(kept + count + 1);
    for (size_t i = 0; i < count; i++) {
        kept[i] = next;
        next = stpcpy(next, parameters[i]) + 1;
    }
    kept[count] = NULL;
    connection->parameters = kept;
    connection->body = next;
    return true;
}

static bool read_body(struct fastcgi *connection, FCGX_Stream *in, size_t length)
{
    char discarded[DISCARD_BYTES];

    connection->body_length = (size_t)FCGX_GetStr(connection->body, (int)length, in);
    while (FCGX_GetStr(discarded, sizeof discarded, in) > 0)
        continue;
    return FCGX_GetError(in) == 0;
}

/*
 * Has libfcgi read the complete request in `*fd`, which is -1 afterwards if libfcgi closed it.
 * libfcgi makes some twenty allocations for a request. They are freed here and now, so that the
 * next request reuses them while they are still in the processor's cache.
 */
static enum fastcgi_progress accept_request(struct fastcgi *connection, int *fd,
                                            const struct frame *frame, size_t body_limit)
{
    size_t length = frame->body_length <= body_limit ? frame->body_length : body_limit + 1;
    FCGX_Request request;

    FCGX_InitRequest(&request, -1, 0);
    request.ipcFd = *fd;
    request.keepConnection = 1;
    request.detached = 1; /* on an error it then closes without two seconds of draining */
    bool accepted = FCGX_Accept_r(&request) >= 0 &&
                    keep_parameters(connection, request.envp, length) &&
                    read_body(connection, request.in, length);
    *fd = request.ipcFd;
    connection->request_id = (unsigned)request.requestId;
    connection->finished |= !request.keepConnection;
    FCGX_Free(&request, 0);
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

static void add_records(struct buffer *records, unsigned request_id, struct text piece,
                        bool is_last)
{
    const FCGI_EndRequestBody end = {.protocolStatus = FCGI_REQUEST_COMPLETE};

    if (piece.length > 0)
        frame_add_record(records, FCGI_STDOUT, request_id, piece);
    if (!is_last)
        return;
    frame_add_record(records, FCGI_STDOUT, request_id, TEXT(""));
    frame_add_record(records, FCGI_END_REQUEST, request_id,
                     (struct text){(const char *)&end, sizeof end});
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

/* Copies what the socket has not taken yet from the stack to the heap. */
static void keep_unsent(struct fastcgi *connection)
{
    connection->outbox = malloc(connection->unsent.length);
    if (!connection->outbox) {
        give_up_answer(connection);
        return;
    }
    memcpy(connection->outbox, connection->unsent.data, connection->unsent.length);
    connection->unsent.data = connection->outbox;
}

void fastcgi_send(struct fastcgi *connection, struct text piece, bool is_last)
{
    char storage[FASTCGI_MAX_PIECE_BYTES + FRAMING_BYTES];
    struct buffer records = BUFFER_OVER(storage);

    add_records(&records, connection->request_id, piece, is_last);
    connection->expects_piece = !is_last;
    if (is_last) {
        free(connection->parameters);
        connection->parameters = NULL;
    }
    if (is_last && connection->closes_after_answer && !connection->finished) {
        /*
         * nginx does not retry a POST, so if we close a connection that it may use again, a request
         * can be lost. A stray byte after the end of an answer makes nginx close the connection
         * itself.
         */
        buffer_add_byte(&records, '\0');
        connection->finished = true;
    }
    connection->unsent = buffer_text(&records);
    if (fastcgi_flush(connection))
        connection->unsent = TEXT("");
    else
        keep_unsent(connection);
}

bool fastcgi_is_answering(const struct fastcgi *connection)
{
    return connection->expects_piece || connection->unsent.length > 0;
}

void fastcgi_close(struct fastcgi *connection)
{
    if (connection->fd >= 0)
        close(connection->fd);
    free(connection->parameters);
    free(connection->spool);
    free(connection->outbox);
    *connection = (struct fastcgi){.fd = -1, .finished = true};
}
