#include "session/days_cookie.h"

#include <sys/param.h>

#include "session/signature.h"

static int64_t seconds_left(const struct visitor_days *days, const struct settings *settings,
                            time_t now)
{
    int64_t end_of_last_day = ((int64_t)days->last_active + 1) * DATE_DAY_SECONDS;

    return MAX(end_of_last_day + (int64_t)settings->remember_seconds - now, 0);
}

struct days_cookie days_cookie_read(struct text value, const struct settings *settings,
                                    const struct keyring *keyring, time_t now)
{
    struct days_cookie cookie = {0};

    if (settings->remember_seconds == 0 || value.length == 0 ||
        !signature_take(&value, keyring, KEY_FOR_DAYS, &cookie.signed_by_fallback) ||
        !text_skip(&value, TEXT("1.")))
        return (struct days_cookie){0};
    cookie.days = visitor_days_parse(value);
    return seconds_left(&cookie.days, settings, now) > 0 ? cookie : (struct days_cookie){0};
}

void days_cookie_set(struct cookie_writer writer, const struct visitor_days *days,
                     const struct keyring *keyring, time_t now)
{
    char storage[sizeof "1." + VISITOR_DAYS_MAX_BYTES + SIGNATURE_TEXT_BYTES];
    struct buffer value = BUFFER_OVER(storage);

    buffer_add(&value, TEXT("1."));
    visitor_days_write(days, &value);
    signature_add(&value, 0, keyring, KEY_FOR_DAYS);
    set_cookie_for(writer, COOKIE_DAYS, buffer_text(&value),
                   seconds_left(days, writer.settings, now));
}
