#include "limits/redis_client.h"

#include <errno.h>
#include <fcntl.h>
#include <nettle/sha1.h>
#include <poll.h>
#include <sodium.h>
#include <stdlib.h>

#include "base/clock.h"
#include "limits/redis_dial.h"

static const char script[] = {
#include "limits/admit.lua.inc"
};

/* The command's name, the script and the number of keys come before the call's words. */
enum { HEAD_WORDS = 3 };

struct redis_client {
    redisContext *context;
    char script_hash[2 * SHA1_DIGEST_SIZE + 1];
};

static bool queue(struct redis_client *client, const struct redis_call *call, bool by_hash)
{
    char digits[sizeof "18446744073709551615"];
    struct buffer key_count = BUFFER_OVER(digits);
    const char *words[HEAD_WORDS + REDIS_MAX_WORDS];
    size_t lengths[HEAD_WORDS + REDIS_MAX_WORDS];

    buffer_add_number(&key_count, call->key_count);
    struct text head[HEAD_WORDS] = {by_hash ? TEXT("EVALSHA") : TEXT("EVAL"),
                                    text_from(by_hash ? client->script_hash : script),
                                    buffer_text(&key_count)};
    for (size_t i = 0; i < HEAD_WORDS + call->word_count; i++) {
        struct text word = i < HEAD_WORDS ? head[i] : call->words[i - HEAD_WORDS];
        words[i] = word.data;
        lengths[i] = word.length;
    }
    return redisAppendCommandArgv(client->context, (int)(HEAD_WORDS + call->word_count), words,
                                  lengths) == REDIS_OK;
}

/* Looks once even past the deadline: it may be this process that was held up, and not Redis. */
static bool wait_until_ready(int fd, short events, int64_t deadline_ms)
{
    struct pollfd watched = {.fd = fd, .events = events};
    int ready;

    do {
        int64_t left_ms = deadline_ms - clock_now_ms();
        ready = poll(&watched, 1, left_ms > 0 ? (int)left_ms : 0);
    } while (ready < 0 && errno == EINTR);
    return ready > 0;
}

/* Sends what is queued and reads one reply. One deadline covers every write and read. */
static enum redis_status exchange(redisContext *context, int64_t deadline_ms, redisReply **reply)
{
    for (int sent = 0; !sent;) {
        if (redisBufferWrite(context, &sent) != REDIS_OK)
            return REDIS_FAILED;
        if (!sent && !wait_until_ready(context->fd, POLLOUT, deadline_ms))
            return REDIS_TIMED_OUT;
    }
    for (*reply = NULL; !*reply;) {
        if (!wait_until_ready(context->fd, POLLIN, deadline_ms))
            return REDIS_TIMED_OUT;
        if (redisBufferRead(context) != REDIS_OK ||
            redisGetReplyFromReader(context, (void **)reply) != REDIS_OK)
            return REDIS_FAILED;
    }
    return REDIS_ANSWERED;
}

static enum redis_status run(struct redis_client *client, const struct redis_call *call,
                             bool by_hash, int64_t deadline_ms, struct buffer *answer,
                             struct problem *problem)
{
    redisReply *reply = NULL;
    enum redis_status status = queue(client, call, by_hash)
                                   ? exchange(client->context, deadline_ms, &reply)
                                   : REDIS_FAILED;

    if (status == REDIS_TIMED_OUT) {
        problem_set(problem, "it does not answer within %d ms", REDIS_CALL_TIMEOUT_MS);
    } else if (status == REDIS_FAILED) {
        problem_set(problem, "%s", client->context->errstr);
    } else if (reply->type == REDIS_REPLY_STRING) {
        buffer_add(answer, (struct text){reply->str, reply->len});
    } else {
        problem_set(problem, "%s", reply->type == REDIS_REPLY_ERROR ? reply->str : "an odd reply");
        status = REDIS_FAILED;
    }
    freeReplyObject(reply);
    return status;
}

enum redis_status redis_client_run(struct redis_client *client, const struct redis_call *call,
                                   int64_t deadline_ms, struct buffer *reply,
                                   struct problem *problem)
{
    enum redis_status status = run(client, call, true, deadline_ms, reply, problem);

    if (status == REDIS_FAILED && strstr(problem->text, "NOSCRIPT"))
        return run(client, call, false, deadline_ms, reply, problem);
    return status;
}

static void hash_script(struct redis_client *client)
{
    struct sha1_ctx context;
    uint8_t hash[SHA1_DIGEST_SIZE];

    sha1_init(&context);
    sha1_update(&context, sizeof script - 1, (const uint8_t *)script);
    sha1_digest(&context, sizeof hash, hash);
    sodium_bin2hex(client->script_hash, sizeof client->script_hash, hash, sizeof hash);
}

static bool stop_blocking(redisContext *context, struct problem *problem)
{
    context->flags &= ~REDIS_BLOCK;
    if (fcntl(context->fd, F_SETFL, O_NONBLOCK) == 0 &&
        fcntl(context->fd, F_SETFD, FD_CLOEXEC) == 0)
        return true;
    return FAIL(problem, "%s", strerror(errno));
}

/* A group of no requests. It fails on a replica, when out of memory, or under too tight an ACL. */
static bool try_script(struct redis_client *client, const char *prefix, struct problem *problem)
{
    struct redis_call call = {
        .words = {text_from(prefix), TEXT("")}, .key_count = 1, .word_count = 2};
    struct buffer nothing = {0};

    return redis_client_run(client, &call, clock_now_ms() + REDIS_CALL_TIMEOUT_MS, &nothing,
                            problem) == REDIS_ANSWERED;
}

struct redis_client *redis_client_connect(const struct redis_url *url, const char *prefix,
                                          struct problem *problem)
{
    struct redis_client *client = calloc(1, sizeof *client);

    if (!client) {
        problem_set(problem, "out of memory");
        return NULL;
    }
    hash_script(client);
    client->context = redis_dial(url, problem);
    if (client->context && stop_blocking(client->context, problem) &&
        try_script(client, prefix, problem))
        return client;
    redis_client_free(client);
    return NULL;
}

void redis_client_free(struct redis_client *client)
{
    if (client)
        redisFree(client->context);
    free(client);
}
