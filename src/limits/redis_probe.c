#include "limits/redis_probe.h"

#include <signal.h>
#include <sodium.h>

#include "limits/protocol.h"
#include "limits/redis_route.h"

enum { TIMEOUT_MS = 1000 };

static const char *const remedies[] = {
    [REDIS_FAULT_AWAY] =
        "Start Redis, or correct REDIS_URL. A Redis that wants TLS needs rediss://.",
    [REDIS_FAULT_SLOW] = "See whether Redis is loading or busy, whether a firewall is in the way, "
                         "and whether REDIS_URL should start with redis:// or rediss://.",
    [REDIS_FAULT_CROWDED] = "Raise Redis's maxclients, or close its other connections. The pool "
                            "needs one for each worker.",
    [REDIS_FAULT_PROTECTED] = "Give Redis a password, and put it in REDIS_URL.",
    [REDIS_FAULT_TLS] = "Give REDIS_URL a port that speaks TLS 1.2 or later and wants no "
                        "certificate from its clients, or use redis://.",
    [REDIS_FAULT_UNTRUSTED] = "Give REDIS_URL the host that the certificate names, and add its "
                              "authority to the system's store or name it in SSL_CERT_FILE.",
    [REDIS_FAULT_LOGIN] = "Put the right user and password in REDIS_URL.",
    [REDIS_FAULT_DENIED] = "Give the user the keys and commands of the ACL line in limits.md.",
    [REDIS_FAULT_DATABASE] = "End REDIS_URL in a database that Redis has. A cluster has only /0.",
    [REDIS_FAULT_SENTINEL_LOGIN] =
        "Each Sentinel needs the user and password in REDIS_URL too. Add them to sentinel.conf, as "
        "in `user usagelog on >PASSWORD +sentinel|get-master-addr-by-name`.",
    [REDIS_FAULT_NO_MASTER] = "Give REDIS_URL the name under which the Sentinels watch the master.",
    [REDIS_FAULT_FULL] = "Raise Redis's maxmemory, or remove other data from it.",
    [REDIS_FAULT_CANNOT_SAVE] = "Let Redis write to its disk again, or turn its dumps off.",
    [REDIS_FAULT_READ_ONLY] = "Point REDIS_URL at the master or its Sentinels. If this is the "
                              "master, bring back the replicas that it requires.",
    [REDIS_FAULT_MIGRATING] = "Wait for the slot's migration to end. If it has stopped, "
                              "`redis-cli --cluster fix` ends it.",
    [REDIS_FAULT_CLUSTER_DOWN] = "Wait for the failover, or bring the cluster's nodes back. "
                                 "`redis-cli --cluster check` shows what is missing.",
    [REDIS_FAULT_SCATTERED] =
        "Put a hash tag in USAGE_REDIS_PREFIX, as in usagelog:{limits}, with no "
        "empty braces before it.",
    [REDIS_FAULT_REFUSED] =
        "Let Redis run scripts, with every command of the ACL line in "
        "limits.md. Behind a cluster's proxy, put a hash tag in USAGE_REDIS_PREFIX.",
};

_Static_assert(COUNT_OF(remedies) == REDIS_FAULT_REFUSED + 1, "every fault has its remedy");

/*
 * Times in Redis tie an address's hash to a log, and whoever has the key can try every address.
 * So none of it may reach a dump, an append-only file or the slow log.
 *
 * Managed servers and ACLs often withhold CONFIG GET. A field of INFO then stands in for it.
 */
static const struct directive {
    const char *name;
    const char *value;
    const char *field;
    const char *field_value;
    bool is_for_addresses;
    bool field_shows_only_the_past; /* the field says only whether there has been a dump */
} directives[] = {
    {"maxmemory-policy", "noeviction", "maxmemory_policy", "noeviction", false, false},
    {"save", "", "rdb_last_bgsave_time_sec", "-1", true, true},
    {"appendonly", "no", "aof_enabled", "0", true, false},
    {"slowlog-max-len", "0", NULL, NULL, true, false},
};

enum sighting { SEEN_RIGHT, SEEN_WRONG, NOT_SEEN };

struct examination {
    struct redis_connection *connection;
    bool is_lost; /* so a late reply could be taken for the next one */
};

static redisReply *ask(struct examination *examination, const char *format, const char *word)
{
    struct redis_failure failure;
    redisReply *reply =
        examination->is_lost
            ? NULL
            : redis_connection_ask(examination->connection, TIMEOUT_MS, &failure, format, word);

    examination->is_lost = !reply;
    return reply;
}

static enum sighting compare(struct text value, const char *wanted)
{
    return text_equals(value, text_from(wanted)) ? SEEN_RIGHT : SEEN_WRONG;
}

static enum sighting look_in_config(struct examination *examination,
                                    const struct directive *directive)
{
    redisReply *reply = ask(examination, "CONFIG GET %s", directive->name);
    enum sighting sighting = reply && reply->elements == 2
                                 ? compare(redis_reply_text(reply->element[1]), directive->value)
                                 : NOT_SEEN;

    freeReplyObject(reply);
    return sighting;
}

static struct text find_field(struct text info, const char *name)
{
    while (name && info.length > 0) {
        struct text line = text_take(&info, '\n');
        if (text_equals(text_take(&line, ':'), text_from(name)))
            return text_trim(line);
    }
    return TEXT("");
}

/*
 * If there has been no dump so far, saving may still be on. And if there has been one, it may have
 * been made for a replica, with saving off. Neither case shows the setting.
 */
static enum sighting look_in_info(struct text info, const struct directive *directive)
{
    struct text value = find_field(info, directive->field);
    enum sighting sighting = value.length > 0 ? compare(value, directive->field_value) : NOT_SEEN;
    bool has_had_no_replica = text_equals(find_field(info, "sync_full"), TEXT("0")) &&
                              text_equals(find_field(info, "connected_slaves"), TEXT("0"));

    if (directive->field_shows_only_the_past && (sighting == SEEN_RIGHT || !has_had_no_replica))
        return NOT_SEEN;
    return sighting;
}

static void add_item(struct buffer *list, const char *name)
{
    buffer_printf(list, "%s%s", list->length > 0 ? ", " : "", name);
}

static void examine_configuration(struct redis_connection *connection, bool limits_addresses,
                                  struct buffer *unchecked, struct redis_findings *findings)
{
    struct examination examination = {.connection = connection};
    char storage[sizeof findings->problem.text];
    struct buffer missing = BUFFER_OVER(storage);
    redisReply *info = ask(&examination, "INFO %s", "default");
    bool keeps_addresses = false;

    for (size_t i = 0; i < COUNT_OF(directives); i++) {
        const struct directive *directive = &directives[i];
        if (directive->is_for_addresses && !limits_addresses)
            continue;
        enum sighting sighting = look_in_config(&examination, directive);
        if (sighting == NOT_SEEN && info)
            sighting = look_in_info(redis_reply_text(info), directive);
        if (sighting == NOT_SEEN) {
            add_item(unchecked, directive->name);
        } else if (sighting == SEEN_WRONG) {
            add_item(&missing, directive->name);
            buffer_printf(&missing, " %s", directive->value[0] ? directive->value : "\"\"");
            keeps_addresses |= directive->is_for_addresses;
        }
    }
    freeReplyObject(info);
    if (missing.length == 0)
        return;
    findings->health = REDIS_MISCONFIGURED;
    findings->remedy =
        "Change that in redis.conf and restart Redis, or in your provider's settings. "
        "If it holds other data too, give usagelog a Redis of its own.";
    problem_set(&findings->problem, "Redis may %s; its configuration needs: %.*s",
                keeps_addresses ? "keep hashes of visitors' addresses for longer than a minute"
                                : "evict keys, and so forget a rate",
                TEXT_ARGS(buffer_text(&missing)));
}

static void examine_route(struct redis_route *route, bool limits_addresses,
                          struct redis_findings *findings)
{
    struct buffer unchecked = BUFFER_OVER(findings->unchecked.text);
    struct redis_failure failure;
    struct redis_connection *connection = redis_route_connect(route, &failure);

    if (!connection) {
        findings->problem = failure.problem;
        findings->remedy = remedies[failure.fault];
        return;
    }
    findings->health = REDIS_FIT;
    examine_configuration(connection, limits_addresses, &unchecked, findings);
    if (route->hides_nodes)
        add_item(&unchecked, "the cluster's other nodes");
    redis_connection_free(connection);
}

void redis_examine(const struct settings *settings, struct redis_findings *findings)
{
    struct redis_url url;
    struct redis_route route;

    *findings = (struct redis_findings){.health = REDIS_DOWN, .remedy = "Correct REDIS_URL."};
    if (redis_url_from_settings(&url, settings, &findings->problem)) {
        void (*previous)(int) = signal(SIGPIPE, SIG_IGN); /* OpenSSL sends with write() */
        redis_route_init(&route, protocol_script(), &url, settings->redis_prefix);
        examine_route(&route, settings->max_new_logs_per_address > 0, findings);
        redis_route_free(&route);
        signal(SIGPIPE, previous);
    }
    sodium_memzero(&url, sizeof url);
}
