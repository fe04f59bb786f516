#include "session/signature.h"

#include <sodium.h>

#include "session/base64url.h"
#include "session/cookie.h"

enum { HASH_BYTES = 24 };

static void add_hash(struct buffer *text, struct text content,
                     const unsigned char key[static KEYS_DERIVED_BYTES])
{
    unsigned char hash[HASH_BYTES];

    crypto_generichash(hash, sizeof hash, (const unsigned char *)content.data, content.length, key,
                       KEYS_DERIVED_BYTES);
    base64url_encode(text, hash, sizeof hash);
}

void signature_add(struct buffer *value, size_t start, const struct keyring *keyring,
                   enum key_purpose purpose)
{
    struct text content = text_after(buffer_text(value), start);

    buffer_add_byte(value, '.');
    add_hash(value, content, keyring->keys[0].own[purpose]);
}

bool signature_take(struct text *value, const struct keyring *keyring, enum key_purpose purpose,
                    bool *is_by_fallback)
{
    struct text signature = cookie_take_last_part(value);

    for (size_t i = 0; i < keyring->count; i++) {
        char storage[SIGNATURE_TEXT_BYTES];
        struct buffer expected = BUFFER_OVER(storage);

        add_hash(&expected, *value, keyring->keys[i].own[purpose]);
        *is_by_fallback = i > 0;
        if (cookie_signatures_match(signature, buffer_text(&expected)))
            return true;
    }
    return false;
}
