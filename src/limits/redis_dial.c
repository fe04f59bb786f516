#include "limits/redis_dial.h"

#include <stdarg.h>

static const struct timeval step_timeout = {.tv_sec = 1};

/* Passes `context` on if `succeeded`, and frees it otherwise. */
static redisContext *keep_if(redisContext *context, bool succeeded)
{
    if (succeeded)
        return context;
    redisFree(context);
    return NULL;
}

/* hiredis keeps the timeouts for connecting and for commands apart. */
static redisContext *prepare(redisContext *context, struct problem *problem)
{
    bool ready = context && !context->err && redisSetTimeout(context, step_timeout) == REDIS_OK;

    if (!ready)
        problem_set(problem, "%s", context ? context->errstr : "out of memory");
    return keep_if(context, ready);
}

static redisContext *dial_host(const struct host_port *address, struct problem *problem)
{
    redisContext *context =
        prepare(redisConnectWithTimeout(address->host, address->port, step_timeout), problem);

    if (context)
        redisEnableKeepAlive(context);
    return context;
}

/* Returns a reply that is no error, for the caller to free, or NULL. */
static redisReply *ask(redisContext *context, struct problem *problem, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    redisReply *reply = redisvCommand(context, format, arguments);
    va_end(arguments);
    if (reply && reply->type != REDIS_REPLY_ERROR)
        return reply;
    problem_set(problem, "%s", reply ? reply->str : context->errstr);
    freeReplyObject(reply);
    return NULL;
}

static bool succeeded(redisReply *reply)
{
    bool answered = reply != NULL;

    freeReplyObject(reply);
    return answered;
}

static bool log_in(redisContext *context, const struct redis_url *url, struct problem *problem)
{
    if (!url->user[0] && !url->password[0])
        return true;
    if (succeeded(url->user[0] ? ask(context, problem, "AUTH %s %s", url->user, url->password)
                               : ask(context, problem, "AUTH %s", url->password)))
        return true;
    /* Redis's own words could repeat the password, as they do for an unknown command. */
    if (!context->err)
        problem_set(problem, "it refuses the user or password in REDIS_URL");
    return false;
}

static bool read_master(const redisReply *reply, struct host_port *master)
{
    uint64_t port;

    if (reply->type != REDIS_REPLY_ARRAY || reply->elements != 2 ||
        !text_copy(text_from(reply->element[0]->str), master->host, sizeof master->host) ||
        !text_to_number(text_from(reply->element[1]->str), &port))
        return false;
    master->port = (uint16_t)port;
    return true;
}

/* A Sentinel gets the credentials only if it asks for them. */
static bool find_master(redisContext *sentinel, const struct redis_url *url,
                        struct host_port *master, struct problem *problem)
{
    static const char question[] = "SENTINEL get-master-addr-by-name %s";
    redisReply *reply = ask(sentinel, problem, question, url->name);

    if (!reply && strstr(problem->text, "NOAUTH") && log_in(sentinel, url, problem))
        reply = ask(sentinel, problem, question, url->name);
    bool found = reply && (read_master(reply, master) ||
                           FAIL(problem, "the Sentinel knows no master of that name"));
    freeReplyObject(reply);
    return found;
}

static redisContext *dial_master(const struct redis_url *url, struct problem *problem)
{
    redisContext *context = NULL;

    for (size_t i = 0; i < url->host_count && !context; i++) {
        struct host_port master;
        redisContext *sentinel = dial_host(&url->hosts[i], problem);
        if (sentinel && find_master(sentinel, url, &master, problem))
            context = dial_host(&master, problem);
        redisFree(sentinel);
    }
    return context;
}

static redisContext *dial(const struct redis_url *url, struct problem *problem)
{
    if (url->uses_tls)
        return keep_if(NULL, FAIL(problem, "TLS is not available"));
    if (url->kind == REDIS_URL_SOCKET)
        return prepare(redisConnectUnixWithTimeout(url->name, step_timeout), problem);
    if (url->kind == REDIS_URL_SENTINELS)
        return dial_master(url, problem);

    redisContext *context = dial_host(&url->hosts[0], problem);
    return context;
}

redisContext *redis_dial(const struct redis_url *url, struct problem *problem)
{
    redisContext *context = dial(url, problem);

    if (!context)
        return NULL;
    return keep_if(context, log_in(context, url, problem) &&
                                (url->database == 0 || succeeded(ask(context, problem, "SELECT %d",
                                                                     (int)url->database))));
}
