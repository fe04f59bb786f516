#include "session/keyring.h"

#include <sodium.h>

/* As itsdangerous does it, with Flask's salt. */
static void derive_flask_key(struct hmac_sha1_ctx *context, struct text secret)
{
    static const char salt[] = "cookie-session";
    uint8_t key[SHA1_DIGEST_SIZE];

    hmac_sha1_set_key(context, secret.length, (const uint8_t *)secret.data);
    hmac_sha1_update(context, sizeof salt - 1, (const uint8_t *)salt);
    hmac_sha1_digest(context, sizeof key, key);
    hmac_sha1_set_key(context, sizeof key, key);
    sodium_memzero(key, sizeof key);
}

void keyring_init(struct keyring *keyring, const struct keys *secrets)
{
    sodium_memzero(keyring, sizeof *keyring);
    randombytes_buf(keyring->hashing, sizeof keyring->hashing);
    keyring->count = secrets->count;
    for (size_t i = 0; i < secrets->count; i++) {
        keys_derive(secrets, i, "usagelog cookie 1", keyring->keys[i].own[KEY_FOR_ID]);
        keys_derive(secrets, i, "usagelog days cookie 1", keyring->keys[i].own[KEY_FOR_DAYS]);
        derive_flask_key(&keyring->keys[i].flask, keys_get(secrets, i));
    }
}
