#include "session/own_cookie.h"

#include "session/cookie.h"
#include "session/signature.h"

bool own_cookie_read(struct own_cookie *cookie, struct text value, const struct keyring *keyring,
                     time_t now)
{
    if (!signature_take(&value, keyring, KEY_FOR_ID, &cookie->signed_by_fallback) ||
        !text_skip(&value, TEXT("1.")) || !log_id_parse(&cookie->id, text_take(&value, '.')) ||
        !text_to_number(text_take(&value, '.'), &cookie->signed_at))
        return false;
    struct text kind = text_take(&value, '.');
    cookie->permanent = text_equals_any_case(kind, TEXT("p"));
    cookie->overrides_flask = text_is_made_of(kind, "SP");
    cookie->days = visitor_days_parse(value);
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
    signature_add(value, start, keyring, KEY_FOR_ID);
}
