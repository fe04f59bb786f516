#include "session/flask_cookie.h"

#include <zlib.h>

#include "session/base64url.h"
#include "session/cookie.h"

/* Twice what a browser keeps in one cookie. */
enum { COMPRESSED_MAX_BYTES = 8192 };

static void add_signature(struct buffer *value, struct text content, const struct cookie_key *key)
{
    struct hmac_sha1_ctx context = key->flask;
    uint8_t signature[SHA1_DIGEST_SIZE];

    hmac_sha1_update(&context, content.length, (const uint8_t *)content.data);
    hmac_sha1_digest(&context, sizeof signature, signature);
    base64url_encode(value, signature, sizeof signature);
}

static bool is_signed(struct text content, struct text signature, const struct keyring *keyring)
{
    for (size_t i = 0; i < keyring->count; i++) {
        char storage[2 * SHA1_DIGEST_SIZE];
        struct buffer expected = BUFFER_OVER(storage);
        add_signature(&expected, content, &keyring->keys[i]);
        if (cookie_signatures_match(signature, buffer_text(&expected)))
            return true;
    }
    return false;
}

/* The time is big-endian, without leading zero bytes. */
static bool read_time(struct text encoded, uint64_t *seconds)
{
    char storage[sizeof *seconds + 1];
    struct buffer bytes = BUFFER_OVER(storage);

    *seconds = 0;
    if (!base64url_decode(&bytes, encoded) || bytes.length > sizeof *seconds)
        return false;
    for (size_t i = 0; i < bytes.length; i++)
        *seconds = *seconds << 8 | (unsigned char)storage[i];
    return true;
}

static void add_time(struct buffer *value, uint64_t seconds)
{
    unsigned char bytes[sizeof seconds] = {0};
    size_t start = sizeof bytes;

    for (; seconds > 0; seconds >>= 8)
        bytes[--start] = (unsigned char)seconds;
    base64url_encode(value, bytes + start, sizeof bytes - start);
}

static bool read_payload(struct text payload, struct buffer *json)
{
    char storage[COMPRESSED_MAX_BYTES];
    struct buffer compressed = BUFFER_OVER(storage);
    uLongf length = json->capacity;

    if (!text_skip(&payload, TEXT(".")))
        return base64url_decode(json, payload);
    if (!base64url_decode(&compressed, payload) ||
        uncompress((Bytef *)json->data, &length, (Bytef *)storage, compressed.length) != Z_OK)
        return false;
    json->length = length;
    return true;
}

enum flask_cookie_state flask_cookie_open(struct text value, const struct keyring *keyring,
                                          time_t now, struct buffer *json, uint64_t *signed_at)
{
    struct text signature = cookie_take_last_part(&value);

    if (!is_signed(value, signature, keyring) ||
        !read_time(cookie_take_last_part(&value), signed_at) || !cookie_is_current(*signed_at, now))
        return FLASK_COOKIE_INVALID;
    json->length = 0;
    return read_payload(value, json) ? FLASK_COOKIE_VALID : FLASK_COOKIE_UNREADABLE;
}

static void add_payload(struct buffer *value, struct text json)
{
    Bytef compressed[COMPRESSED_MAX_BYTES];
    uLongf length = sizeof compressed;

    if (compress(compressed, &length, (const Bytef *)json.data, json.length) == Z_OK &&
        length + 1 < json.length) {
        buffer_add_byte(value, '.');
        base64url_encode(value, compressed, length);
    } else {
        base64url_encode(value, json.data, json.length);
    }
}

void flask_cookie_seal(struct text json, uint64_t signed_at, const struct keyring *keyring,
                       struct buffer *value)
{
    size_t start = value->length;

    add_payload(value, json);
    buffer_add_byte(value, '.');
    add_time(value, signed_at);
    struct text content = text_after(buffer_text(value), start);
    buffer_add_byte(value, '.');
    add_signature(value, content, &keyring->keys[0]);
}
