#include "limits/limits.h"

#include <sodium.h>

#include "base/clock.h"

enum {
    HASH_BYTES = 16,
    IPV6_NETWORK_BYTES = 8, /* one subscriber has a whole /64 */
    KEY_MAX_BYTES = SETTINGS_NAME_BYTES + sizeof "address:" + 2 * HASH_BYTES,
    FIXED_WORDS = 2 + 9, /* keys and arguments */
};

_Static_assert(FIXED_WORDS + 2 * LIMITS_MAX_GROUP <= REDIS_MAX_WORDS, "a group fits in one call");

union hash {
    unsigned char bytes[HASH_BYTES];
    uint64_t number;
};

struct call_builder {
    struct redis_call call;
    struct buffer text;
    size_t word_start;
    const char *prefix;
};

void limits_init(struct limits *limits, redis_observer *observe, void *context)
{
    *limits = (struct limits){0};
    redis_link_init(&limits->link, observe, context);
}

void limits_configure(struct limits *limits, const struct settings *settings,
                      const struct keys *keys, const struct redis_url *url)
{
    limits->settings = settings;
    keys_derive(keys, 0, "usagelog address 1", limits->address_key);
    redis_link_aim(&limits->link, url, settings->redis_prefix);
}

void limits_begin_group(struct limits *limits, int64_t now_ms)
{
    redis_link_begin_group(&limits->link, now_ms);
    fallback_expire(&limits->fallback, now_ms);
}

bool limits_has_time(const struct limits *limits)
{
    return redis_link_has_time(&limits->link);
}

/* An ID is 128 random bits, so its hash needs no key, and a log keeps its rate across a new one. */
static union hash hash_id(const struct log_id *id)
{
    union hash hash;

    crypto_generichash(hash.bytes, HASH_BYTES, (const unsigned char *)id->hex, LOG_ID_LENGTH, NULL,
                       0);
    return hash;
}

/* Addresses are few enough to try them all, so this hash has a key. All that is no IP is one. */
static union hash hash_address(const struct limits *limits, struct text address)
{
    union hash hash = {{0}};
    struct in6_addr ip = {0};

    if (limits->settings->max_new_logs_per_address > 0 && address_parse_ip(&ip, address))
        crypto_generichash(hash.bytes, HASH_BYTES, ip.s6_addr,
                           IN6_IS_ADDR_V4MAPPED(&ip) ? sizeof ip.s6_addr : IPV6_NETWORK_BYTES,
                           limits->address_key, sizeof limits->address_key);
    return hash;
}

static void end_word(struct call_builder *builder)
{
    builder->call.words[builder->call.word_count++] =
        text_after(buffer_text(&builder->text), builder->word_start);
    builder->word_start = builder->text.length;
}

static void add_number(struct call_builder *builder, uint64_t number)
{
    buffer_add_number(&builder->text, number);
    end_word(builder);
}

static void add_key(struct call_builder *builder, struct text name, const union hash *hash)
{
    char hex[2 * HASH_BYTES + 1];

    buffer_add(&builder->text, text_from(builder->prefix));
    buffer_add(&builder->text, name);
    if (hash)
        buffer_add(&builder->text,
                   text_from(sodium_bin2hex(hex, sizeof hex, hash->bytes, HASH_BYTES)));
    end_word(builder);
    builder->call.key_count++;
}

/* Returns whether the call is about more than batches. */
static bool add_keys(struct call_builder *builder, const struct limits *limits,
                     struct admission *const *admissions, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        union hash hash = hash_id(admissions[i]->id);
        add_key(builder, TEXT("log:"), &hash);
        if (admissions[i]->kind == ADMIT_BATCH)
            continue;
        hash = hash_address(limits, admissions[i]->address);
        add_key(builder, TEXT("address:"), &hash);
    }
    if (count > 0 && builder->call.key_count == count)
        return false;
    add_key(builder, TEXT("new"), NULL);
    add_key(builder, TEXT("quota"), NULL);
    return true;
}

static void add_quota(struct call_builder *builder, const struct settings *settings,
                      const struct quota_view *quota)
{
    add_number(builder, settings->max_new_logs_per_minute);
    add_number(builder, settings->max_new_logs_per_address);
    add_number(builder, settings->max_logs);
    add_number(builder, quota->revision);
    add_number(builder, quota->token);
    add_number(builder, quota->next_token);
    if (quota->counted)
        buffer_add_number(&builder->text, quota->logs);
    end_word(builder);
}

static bool ask_redis(struct limits *limits, struct admission *const *admissions, size_t count,
                      const struct quota_view *quota, struct buffer *reply)
{
    char storage[REDIS_MAX_WORDS * KEY_MAX_BYTES];
    struct call_builder builder = {.text = BUFFER_OVER(storage),
                                   .prefix = limits->settings->redis_prefix};

    bool needs_quota = add_keys(&builder, limits, admissions, count);
    for (size_t i = 0; i < count; i++)
        buffer_add_byte(&builder.text, (char)admissions[i]->kind);
    end_word(&builder);
    add_number(&builder, limits->settings->max_batches_per_minute);
    if (needs_quota)
        add_quota(&builder, limits->settings, quota);
    return redis_link_run(&limits->link, &builder.call, reply) && reply->length == 2 * count;
}

static void decide_alone(struct limits *limits, struct admission *admission)
{
    admission->verdict = VERDICT_NO_REDIS;
    admission->retry_seconds = 0;
    if (admission->kind != ADMIT_BATCH)
        return;
    admission->retry_seconds =
        fallback_use(&limits->fallback, hash_id(admission->id).number,
                     limits->settings->max_batches_per_minute, clock_now_ms());
    admission->verdict = admission->retry_seconds > 0 ? VERDICT_RATE_LIMITED : VERDICT_ADMITTED;
}

bool limits_decide(struct limits *limits, struct admission *const *admissions, size_t count,
                   const struct quota_view *quota)
{
    char answers[2 * LIMITS_MAX_GROUP];
    struct buffer reply = BUFFER_OVER(answers);
    bool answered = ask_redis(limits, admissions, count, quota, &reply);

    for (size_t i = 0; i < count; i++) {
        if (answered && (unsigned char)answers[2 * i] < VERDICT_NO_REDIS) {
            admissions[i]->verdict = (enum verdict)answers[2 * i];
            admissions[i]->retry_seconds = (unsigned char)answers[2 * i + 1];
        } else {
            decide_alone(limits, admissions[i]);
        }
    }
    return answered;
}
