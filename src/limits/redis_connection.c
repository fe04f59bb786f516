#include "limits/redis_connection.h"

#include <poll.h>
#include <sodium.h>
#include <stdarg.h>
#include <stdlib.h>

#include "base/clock.h"

enum {
    READ_BYTES = 4096,
    REPLY_MAX_BYTES = 1024 * 1024, /* the longest that we ask for is a cluster's map */
    HEAD_WORDS = 3,                /* the command, the script and the number of keys */
};

struct redis_connection *redis_connection_new(void)
{
    struct redis_connection *connection = malloc(sizeof *connection + REDIS_OUTPUT_BYTES);
    redisReader *reader = connection ? redisReaderCreate() : NULL;

    if (!reader) {
        free(connection);
        return NULL;
    }
    *connection = (struct redis_connection){
        .stream = {.fd = -1},
        .reader = reader,
        .output = {.data = connection->storage, .capacity = REDIS_OUTPUT_BYTES},
    };
    return connection;
}

void redis_connection_free(struct redis_connection *connection)
{
    if (!connection)
        return;
    redis_stream_close(&connection->stream);
    redisReaderFree(connection->reader);
    free(connection);
}

static void add_length(struct buffer *output, char type, size_t length)
{
    buffer_add_byte(output, type);
    buffer_add_number(output, length);
    buffer_add(output, TEXT("\r\n"));
}

static void add_word(struct buffer *output, struct text start, struct text rest)
{
    add_length(output, '$', start.length + rest.length);
    buffer_add(output, start);
    buffer_add(output, rest);
    buffer_add(output, TEXT("\r\n"));
}

/* Every batch passes here, and hiredis's formatter would allocate and copy for each call. */
bool redis_connection_queue(struct redis_connection *connection, bool is_asking,
                            struct text command, struct text script,
                            const struct script_words *words)
{
    char digits[sizeof "18446744073709551615"];
    struct buffer key_count = BUFFER_OVER(digits);
    struct text key_start = text_from(connection->key_start);
    struct buffer output = connection->output;

    buffer_add_number(&key_count, words->key_count);
    if (is_asking)
        buffer_add(&output, TEXT("*1\r\n$6\r\nASKING\r\n"));
    add_length(&output, '*', HEAD_WORDS + words->count);
    add_word(&output, TEXT(""), command);
    add_word(&output, TEXT(""), script);
    add_word(&output, TEXT(""), buffer_text(&key_count));
    for (size_t i = 0; i < words->count; i++)
        add_word(&output, i < words->key_count ? key_start : TEXT(""), words->words[i]);
    if (!output.overflowed)
        connection->output = output;
    return !output.overflowed;
}

bool redis_connection_flush(struct redis_connection *connection, struct redis_failure *failure)
{
    struct text rest = buffer_text(&connection->output);
    ssize_t count = 0;

    while (rest.length > 0 && (count = redis_stream_write(&connection->stream, rest, failure)) > 0)
        rest = text_after(rest, (size_t)count);
    memmove(connection->storage, rest.data, rest.length);
    connection->output.length = rest.length;
    return count >= 0;
}

bool redis_connection_fill(struct redis_connection *connection, struct redis_failure *failure)
{
    char bytes[READ_BYTES];
    ssize_t count;

    do {
        count = redis_stream_read(&connection->stream, bytes, sizeof bytes, failure);
        if (count <= 0)
            return count == 0;
        connection->bytes_since_reply += (size_t)count;
        if (connection->bytes_since_reply > REPLY_MAX_BYTES ||
            redisReaderFeed(connection->reader, bytes, (size_t)count) != REDIS_OK)
            return REDIS_FAIL(failure, REDIS_FAULT_REFUSED, "its reply is too long");
    } while (count == READ_BYTES || redis_stream_holds_more(&connection->stream));
    return true;
}

bool redis_connection_take(struct redis_connection *connection, redisReply **reply,
                           struct redis_failure *failure)
{
    void *taken = NULL;
    int status = redisReaderGetReply(connection->reader, &taken);

    *reply = taken;
    if (taken)
        connection->bytes_since_reply = 0;
    return status == REDIS_OK ||
           REDIS_FAIL(failure, REDIS_FAULT_AWAY, "what answers does not speak Redis's protocol");
}

redisReply *redis_connection_exchange(struct redis_connection *connection, int64_t timeout_ms,
                                      struct redis_failure *failure)
{
    /* If this fails, a server that hung up may still have said why. */
    bool is_open = redis_connection_flush(connection, failure);
    int64_t deadline_ms = clock_now_ms() + timeout_ms;
    redisReply *reply = NULL;

    do {
        short events = connection->output.length > 0 ? POLLIN | POLLOUT : POLLIN;
        if (!redis_stream_wait(&connection->stream, events, deadline_ms)) {
            failure->fault = REDIS_FAULT_SLOW;
            problem_set(&failure->problem, "it does not answer within %d ms", (int)timeout_ms);
            return NULL;
        }
        is_open = redis_connection_fill(connection, failure) && is_open &&
                  redis_connection_flush(connection, failure);
    } while (redis_connection_take(connection, &reply, failure) && !reply && is_open);
    return reply;
}

redisReply *redis_connection_ask(struct redis_connection *connection, int64_t timeout_ms,
                                 struct redis_failure *failure, const char *format, ...)
{
    va_list arguments;
    char *command;

    va_start(arguments, format);
    int length = redisvFormatCommand(&command, format, arguments);
    va_end(arguments);
    if (length < 0) {
        failure->fault = REDIS_FAULT_AWAY;
        problem_set(&failure->problem, "this process is out of memory");
        return NULL;
    }
    buffer_add(&connection->output, (struct text){command, (size_t)length});
    redisReply *reply = redis_connection_exchange(connection, timeout_ms, failure);

    /* It may have held the password. */
    sodium_memzero(connection->storage, (size_t)length);
    sodium_memzero(command, (size_t)length);
    redisFreeCommand(command);
    return reply;
}
