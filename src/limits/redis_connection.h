/*
 * Redis's protocol on one stream. Commands are queued and flushed, and hiredis reads the replies.
 */
#pragma once

#include <hiredis.h>

#include "config/settings.h"
#include "limits/redis_stream.h"

enum { REDIS_OUTPUT_BYTES = 64 * 1024, REDIS_KEY_START_BYTES = 2 * SETTINGS_NAME_BYTES };

struct redis_connection {
    struct redis_stream stream;
    struct host_port address;              /* empty for a Unix socket */
    char key_start[REDIS_KEY_START_BYTES]; /* the prefix, and in a cluster the hash tag */
    redisReader *reader;
    size_t bytes_since_reply;
    struct buffer output; /* what is still to be sent */
    char storage[];
};

/* With a stream that is still to be opened. NULL if out of memory. */
struct redis_connection *redis_connection_new(void);
void redis_connection_free(struct redis_connection *connection);

/* These never wait. */

/*
 * Queues `command`, which is EVAL or EVALSHA, with the script's source or hash, and with ASKING
 * before it if `is_asking`. False, with nothing queued, if there is no room.
 */
MUST_CHECK bool redis_connection_queue(struct redis_connection *connection, bool is_asking,
                                       struct text command, struct text script,
                                       const struct script_words *words);

/* Sends as much as the socket takes. */
MUST_CHECK bool redis_connection_flush(struct redis_connection *connection,
                                       struct redis_failure *failure);

/* Reads what has come. Even if that fails, there may be replies to take. */
MUST_CHECK bool redis_connection_fill(struct redis_connection *connection,
                                      struct redis_failure *failure);

/* The reply is the caller's to free, and NULL if none has come whole. */
MUST_CHECK bool redis_connection_take(struct redis_connection *connection, redisReply **reply,
                                      struct redis_failure *failure);

/* These two wait. They return a reply, which may be an error, for the caller to free, or NULL. */

/* Sends what is queued, and reads one reply. */
redisReply *redis_connection_exchange(struct redis_connection *connection, int64_t timeout_ms,
                                      struct redis_failure *failure);

/* `format` is hiredis's, in which each %s is one word. */
redisReply *redis_connection_ask(struct redis_connection *connection, int64_t timeout_ms,
                                 struct redis_failure *failure, const char *format, ...);

/* The empty text if it is a reply of a type that has none. */
static inline struct text redis_reply_text(const redisReply *reply)
{
    return reply->str ? (struct text){reply->str, reply->len} : TEXT("");
}
