#include "session/own_cookie.h"

#include <sodium.h>

#include "session/base64url.h"
#include "session/cookie.h"

enum { SIGNATURE_BYTES = 24 };

static void add_signature(struct buffer *value, struct text content, const struct cookie_key *key)
{
    unsigned char signature[SIGNATURE_BYTES];

    crypto_generichash(signature, sizeof signature, (const unsigned char *)content.data,
                       content.length, key->own, sizeof key->own);
    base64url_encode(value, signature, sizeof signature);
}

static bool is_signed_by(struct text content, struct text signature, const struct cookie_key *key)
{
    char storage[2 * SIGNATURE_BYTES];
    struct buffer expected = BUFFER_OVER(storage);

    add_signature(&expected, content, key);
    return cookie_signatures_match(signature, buffer_text(&expected));
}

bool own_cookie_read(struct own_cookie *cookie, struct text value, const struct keyring *keyring,
                     time_t now)
{
    struct text signature = cookie_take_last_part(&value);
    size_t key = 0;

    while (key < keyring->count && !is_signed_by(value, signature, &keyring->keys[key]))
        key++;
    if (key == keyring->count || !text_skip(&value, TEXT("1.")) ||
        !log_id_parse(&cookie->id, text_take(&value, '.')) ||
        !text_to_number(text_take(&value, '.'), &cookie->signed_at))
        return false;
    struct text kind = text_take(&value, '.');
    cookie->permanent = text_equals_any_case(kind, TEXT("p"));
    cookie->overrides_flask = text_is_made_of(kind, "SP");
    cookie->days = visitor_days_parse(value);
    cookie->signed_by_fallback = key > 0;
    return cookie_is_current(cookie->signed_at, now);
}

void own_cookie_write(const struct own_cookie *cookie, const struct keyring *keyring,
                      struct buffer *value)
{
    size_t start = value->length;

    buffer_printf(value, "1.%s.", cookie->id.hex);
    buffer_add_number(value, cookie->signed_at);
    buffer_add_byte(value, '.');
    buffer_add_byte(value, (cookie->overrides_flask ? "SP" : "sp")[cookie->permanent]);
    if (visitor_days_known(&cookie->days)) {
        buffer_add_byte(value, '.');
        visitor_days_write(&cookie->days, value);
    }
    struct text content = text_after(buffer_text(value), start);
    buffer_add_byte(value, '.');
    add_signature(value, content, &keyring->keys[0]);
}
