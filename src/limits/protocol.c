#include "limits/protocol.h"

#include <assert.h>
#include <sodium.h>

enum { DECLARATIONS_MAX_BYTES = 1024 };

static const char script_body[] = {
#include "limits/admit.lua.inc"
};

#define KEY_TEXT(name, text) {text, sizeof(text) - 1},
static const struct text shared_keys[] = {PROTOCOL_SHARED_KEYS(KEY_TEXT)};

/* Lua counts from 1. The shared keys are the last ones, and are read as KEYS[#KEYS - KEY_NAME]. */
static void write_declarations(struct buffer *source)
{
#define DECLARE(name, value) buffer_printf(source, "local %s = %d\n", name, value);
#define DECLARE_VALUE(name) DECLARE(#name, name)
#define DECLARE_ARGUMENT(name) DECLARE(#name, (name) + 1)
#define DECLARE_KEY(name, text) DECLARE(#name, PROTOCOL_SHARED_KEY_COUNT - 1 - (name))
    PROTOCOL_KINDS(DECLARE_VALUE)
    PROTOCOL_VERDICTS(DECLARE_VALUE)
    PROTOCOL_ARGUMENTS(DECLARE_ARGUMENT)
    PROTOCOL_SHARED_KEYS(DECLARE_KEY)
}

const struct redis_script *protocol_script(void)
{
    static char storage[DECLARATIONS_MAX_BYTES + sizeof script_body];
    static struct protocol_call trial;
    static struct redis_script script = {.hash_tag = "{limits}"};

    if (!script.source.data) {
        const struct question *check = &(struct question){.kind = ADMIT_CHECK};
        struct buffer source = BUFFER_OVER(storage);

        write_declarations(&source);
        buffer_add(&source, text_from(script_body));
        assert(!source.overflowed);
        script.source = buffer_text(&source);
        script.trial = protocol_write(&trial, &(struct limit_values){0}, &check, 1);
    }
    return &script;
}

static struct text write_key(struct buffer *text, struct text name, const union window_hash *hash)
{
    char hex[2 * PROTOCOL_HASH_BYTES + 1];
    size_t start = text->length;

    sodium_bin2hex(hex, sizeof hex, hash->bytes, sizeof hash->bytes);
    buffer_add(text, name);
    buffer_add(text, (struct text){hex, sizeof hex - 1});
    return text_after(buffer_text(text), start);
}

static struct text write_number(struct buffer *text, uint64_t number)
{
    size_t start = text->length;

    buffer_add_number(text, number);
    return text_after(buffer_text(text), start);
}

static void write_quota(struct text *arguments, struct buffer *text,
                        const struct limit_values *limits, const struct quota_view *quota)
{
    arguments[ARG_MAX_NEW_LOGS] = write_number(text, limits->new_logs);
    arguments[ARG_MAX_PER_ADDRESS] = write_number(text, limits->new_logs_per_address);
    arguments[ARG_MAX_LOGS] = write_number(text, limits->logs);
    arguments[ARG_REVISION] = write_number(text, quota->revision);
    arguments[ARG_TOKEN] = write_number(text, quota->token);
    arguments[ARG_NEXT_TOKEN] = write_number(text, quota->next_token);
    arguments[ARG_COUNTED_LOGS] = quota->counted ? write_number(text, quota->logs) : TEXT("");
}

struct script_words protocol_write(struct protocol_call *call, const struct limit_values *limits,
                                   const struct question *const *questions, size_t count)
{
    struct buffer text = BUFFER_OVER(call->text);
    const struct quota_view *quota = NULL;
    size_t keys = 0;

    for (size_t i = 0; i < count; i++)
        buffer_add_byte(&text, (char)questions[i]->kind);
    struct text kinds = buffer_text(&text);
    for (size_t i = 0; i < count; i++)
        buffer_add_byte(&text, (char)questions[i]->network_shares);
    struct text shares = text_after(buffer_text(&text), count);

    for (size_t i = 0; i < count; i++) {
        call->words[keys++] = write_key(&text, TEXT("log:"), &questions[i]->log);
        if (questions[i]->kind == ADMIT_BATCH)
            continue;
        call->words[keys++] = write_key(&text, TEXT("address:"), &questions[i]->address);
        call->words[keys++] = write_key(&text, TEXT("network:"), &questions[i]->network);
        if (!quota || (questions[i]->kind != ADMIT_CHECK && questions[i]->kind != ADMIT_CHECK_RATE))
            quota = &questions[i]->quota; /* the latest view serves the whole group */
    }
    for (size_t i = 0; quota && i < COUNT_OF(shared_keys); i++)
        call->words[keys++] = shared_keys[i];

    struct text *arguments = call->words + keys;
    arguments[ARG_KINDS] = kinds;
    arguments[ARG_MAX_BATCHES] = write_number(&text, limits->batches);
    arguments[ARG_NETWORK_SHARES] = shares;
    if (quota)
        write_quota(arguments, &text, limits, quota);
    assert(!text.overflowed);
    return (struct script_words){
        .words = call->words,
        .count = keys + (quota ? PROTOCOL_ARGUMENT_COUNT : ARG_MAX_BATCHES + 1),
        .key_count = keys,
    };
}

struct decision protocol_read(struct text reply, size_t index)
{
    if (reply.length < (index + 1) * PROTOCOL_ANSWER_BYTES)
        return (struct decision){.verdict = VERDICT_NO_REDIS};
    const unsigned char *answer = (const unsigned char *)reply.data + index * PROTOCOL_ANSWER_BYTES;
    return (struct decision){
        .verdict = answer[0] < VERDICT_NO_REDIS ? (enum verdict)answer[0] : VERDICT_NO_REDIS,
        .wait_ms = answer[1] << 16 | answer[2] << 8 | answer[3],
    };
}
