#include "limits/redis_probe.h"

#include <signal.h>
#include <sodium.h>

#include "base/buffer.h"
#include "limits/redis_client.h"
#include "limits/redis_dial.h"

/*
 * Times in Redis tie an address's hash to a log, and whoever has the key can try every address.
 * So none of it may reach a dump, an append-only file or the slow log.
 */
static const struct directive {
    const char *name;
    const char *value;
    bool is_for_addresses;
} directives[] = {
    {"maxmemory-policy", "noeviction", false},
    {"save", "", true},
    {"appendonly", "no", true},
    {"slowlog-max-len", "0", true},
};

static bool is_usable(const struct redis_url *url, const struct settings *settings,
                      struct problem *problem)
{
    struct redis_client *client = redis_client_connect(url, settings->redis_prefix, problem);
    bool usable = client != NULL;

    redis_client_free(client);
    return usable;
}

static bool is_set_otherwise(redisContext *context, const struct directive *directive)
{
    redisReply *reply = redisCommand(context, "CONFIG GET %s", directive->name);
    bool differs = reply && reply->type == REDIS_REPLY_ARRAY && reply->elements == 2 &&
                   !text_equals(text_from(reply->element[1]->str), text_from(directive->value));

    freeReplyObject(reply);
    return differs;
}

static bool is_well_configured(const struct redis_url *url, const struct settings *settings,
                               struct problem *problem)
{
    char storage[sizeof problem->text];
    struct buffer missing = BUFFER_OVER(storage);
    redisContext *context = redis_dial(url, problem);
    bool keeps_addresses = false;

    for (size_t i = 0; context && !context->err && i < COUNT_OF(directives); i++) {
        const struct directive *directive = &directives[i];
        bool applies = !directive->is_for_addresses || settings->max_new_logs_per_address > 0;
        if (!applies || !is_set_otherwise(context, directive))
            continue;
        buffer_printf(&missing, "%s%s %s", missing.length > 0 ? ", " : "", directive->name,
                      directive->value[0] ? directive->value : "\"\"");
        keeps_addresses |= directive->is_for_addresses;
    }
    redisFree(context);
    return missing.length == 0 ||
           FAIL(problem, "Redis may %s; its configuration needs: %.*s",
                keeps_addresses ? "keep hashes of visitors' addresses for longer than a minute"
                                : "evict keys, and so forget a rate",
                TEXT_ARGS(buffer_text(&missing)));
}

enum redis_health redis_probe(const struct settings *settings, struct problem *problem)
{
    struct redis_url url;
    enum redis_health health = REDIS_DOWN;
    void (*earlier)(int) = signal(SIGPIPE, SIG_IGN); /* hiredis sends with write() */

    if (redis_url_parse(&url, settings->redis_url, problem) && is_usable(&url, settings, problem))
        health = is_well_configured(&url, settings, problem) ? REDIS_FIT : REDIS_MISCONFIGURED;
    signal(SIGPIPE, earlier);
    sodium_memzero(&url, sizeof url);
    return health;
}
