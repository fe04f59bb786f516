/*
 * The input is the bytes on a FastCGI connection. They arrive in two pieces, and go through our
 * framing and libfcgi to become a request. The first byte says where to split the rest.
 */
#include <sys/socket.h>
#include <unistd.h>

#include "fastcgi/fastcgi.h"
#include "fastcgi/request.h"
#include "fuzz/fuzz.h"

/* Small, so that even short inputs can exceed it. */
enum { BODY_LIMIT = 64 };

static void serve(struct fastcgi *connection)
{
    struct request request;

    FUZZ_REQUIRE(connection->body_length <= BODY_LIMIT + 1);
    request_read(&request, connection->parameters,
                 (struct text){connection->body, connection->body_length});
    struct text origin = request_find_origin(&request, TEXT("https://a.example,http://b"));
    FUZZ_REQUIRE(!memchr(origin.data, '\n', origin.length));
    connection->closes_after_answer =
        request_is_json(&request) && !request_is_longer_than(&request, BODY_LIMIT);
    fastcgi_send(connection, TEXT("Status: 204 No Content\r\n\r\n"), true);
}

/* Returns whether the connection goes on. */
static bool feed(struct fastcgi *connection, int peer, struct text piece)
{
    static char scratch[FRAME_MAX_BYTES];

    FUZZ_REQUIRE(write(peer, piece.data, piece.length) == (ssize_t)piece.length);
    enum fastcgi_progress progress = fastcgi_receive(connection, scratch, BODY_LIMIT, 0);
    if (progress == FASTCGI_REQUEST)
        serve(connection);
    return progress <= FASTCGI_REQUEST && !connection->finished;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct fastcgi connection;
    int ends[2];

    if (size == 0)
        return 0;
    struct text bytes = FUZZ_TEXT(data + 1, size - 1);
    size_t split = bytes.length * data[0] / UINT8_MAX;
    FUZZ_REQUIRE(fastcgi_init() && socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
    fastcgi_open(&connection, ends[0]);
    if (feed(&connection, ends[1], (struct text){bytes.data, split}))
        feed(&connection, ends[1], text_after(bytes, split));
    fastcgi_close(&connection);
    close(ends[1]);
    return 0;
}
