#include "limits/redis_error.h"

static const struct code {
    const char *name;
    enum redis_fault fault;
    enum redis_advice advice;
} codes[] = {
    {"NOSCRIPT", REDIS_FAULT_REFUSED, REDIS_ADVICE_SEND_SOURCE},
    {"CROSSSLOT", REDIS_FAULT_SCATTERED, REDIS_ADVICE_TAG_KEYS},
    {"MOVED", REDIS_FAULT_MIGRATING, REDIS_ADVICE_MOVE},
    {"ASK", REDIS_FAULT_MIGRATING, REDIS_ADVICE_ASK},
    {"TRYAGAIN", REDIS_FAULT_MIGRATING, REDIS_ADVICE_TRY_AGAIN},
    {"CLUSTERDOWN", REDIS_FAULT_CLUSTER_DOWN, REDIS_ADVICE_NONE},
    {"NOAUTH", REDIS_FAULT_LOGIN, REDIS_ADVICE_NONE},
    {"WRONGPASS", REDIS_FAULT_LOGIN, REDIS_ADVICE_NONE},
    {"NOPERM", REDIS_FAULT_DENIED, REDIS_ADVICE_NONE},
    {"DENIED", REDIS_FAULT_PROTECTED, REDIS_ADVICE_NONE},
    {"OOM", REDIS_FAULT_FULL, REDIS_ADVICE_NONE},
    {"MISCONF", REDIS_FAULT_CANNOT_SAVE, REDIS_ADVICE_NONE},
    {"READONLY", REDIS_FAULT_READ_ONLY, REDIS_ADVICE_NONE},
    {"MASTERDOWN", REDIS_FAULT_READ_ONLY, REDIS_ADVICE_NONE},
    {"NOREPLICAS", REDIS_FAULT_READ_ONLY, REDIS_ADVICE_NONE},
    {"LOADING", REDIS_FAULT_SLOW, REDIS_ADVICE_NONE},
    {"BUSY", REDIS_FAULT_SLOW, REDIS_ADVICE_NONE},
};

/* Causes that come with no code of their own. Each cluster proxy has its words for CROSSSLOT. */
static const struct phrase {
    const char *words;
    enum redis_fault fault;
} phrases[] = {
    {"max number of clients", REDIS_FAULT_CROWDED}, {"crossslot", REDIS_FAULT_SCATTERED},
    {"cross-slot", REDIS_FAULT_SCATTERED},          {"cross slot", REDIS_FAULT_SCATTERED},
    {"same slot", REDIS_FAULT_SCATTERED},           {"different slots", REDIS_FAULT_SCATTERED},
    {"same node", REDIS_FAULT_SCATTERED},           {"different nodes", REDIS_FAULT_SCATTERED},
};

static enum redis_fault find_phrase(struct text text)
{
    for (; text.length > 0; text.length--)
        for (size_t i = 0; i < COUNT_OF(phrases); i++)
            if (text_ends_with_any_case(text, text_from(phrases[i].words)))
                return phrases[i].fault;
    return REDIS_FAULT_REFUSED;
}

static const struct code *find_code(struct text name)
{
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        if (text_equals(name, text_from(codes[i].name)))
            return &codes[i];
    return NULL;
}

/* Before Redis 7, an error within a script comes as "ERR <where it happened> -CODE <words>". */
static enum redis_fault find_wrapped_fault(struct text text)
{
    for (struct text rest = text; rest.length > 0;) {
        struct text word = text_take(&rest, ' ');
        const struct code *code = text_skip(&word, TEXT("-")) ? find_code(word) : NULL;
        if (code)
            return code->fault;
    }
    return find_phrase(text);
}

bool redis_node_set(struct host_port *node, struct text host, uint64_t port, const char *sender)
{
    char storage[sizeof node->host + sizeof "[]"];
    struct buffer bracketed = BUFFER_OVER(storage);

    buffer_add_byte(&bracketed, '[');
    buffer_add(&bracketed, host.length > 0 ? host : text_from(sender));
    buffer_add_byte(&bracketed, ']');
    return port <= UINT16_MAX && !bracketed.overflowed &&
           address_parse_host_port(node, buffer_text(&bracketed), (uint16_t)port);
}

bool redis_node_equals(const struct host_port *a, const struct host_port *b)
{
    return a->port == b->port && strcmp(a->host, b->host) == 0;
}

/* "SLOT HOST:PORT", where an IPv6 address has no brackets. */
static bool read_node(struct host_port *node, struct text rest, const char *sender)
{
    uint64_t port;

    text_take(&rest, ' ');
    const char *colon = memrchr(rest.data, ':', rest.length);
    if (!colon)
        return false;
    struct text host = text_between(rest.data, colon);
    return text_to_number(text_after(rest, host.length + 1), &port) &&
           redis_node_set(node, host, port, sender);
}

struct redis_error redis_error_parse(struct text text, const char *sender)
{
    struct text rest = text;
    const struct code *code = find_code(text_take(&rest, ' '));

    if (!code)
        return (struct redis_error){.fault = find_wrapped_fault(text)};
    struct redis_error error = {.advice = code->advice, .fault = code->fault};
    bool names_node = error.advice == REDIS_ADVICE_MOVE || error.advice == REDIS_ADVICE_ASK;
    if (names_node && !read_node(&error.node, rest, sender))
        return (struct redis_error){.fault = REDIS_FAULT_REFUSED};
    return error;
}
