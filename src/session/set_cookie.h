/* Writes the Set-Cookie headers of our cookies that hold no ID. */
#pragma once

#include "base/buffer.h"
#include "config/settings.h"

#define STOP_COOKIE_NAME "usage_log_stop"
#define ERASED_COOKIE_NAME "usage_log_erased"
#define JUST_ERASED_COOKIE_NAME "usage_log_just_erased"
#define DAYS_COOKIE_NAME "usage_log_days"

enum cookie_kind {
    /* The browser is not to be recorded. Unsigned, like the next, so it survives a new key. */
    COOKIE_STOP,
    /* The visitor has erased their log, so the ID in Flask's session must never be used again. */
    COOKIE_ERASED,
    /* How many entries were erased a moment ago, for the page to say so. */
    COOKIE_JUST_ERASED,
    /* See session/days_cookie.h. */
    COOKIE_DAYS,

    /* For the browser client, which removes each of these once it has obeyed it. */
    COOKIE_SWITCH,  /* `on` or `off`, as chosen on the visitor's page */
    COOKIE_DISCARD, /* events that wait in the browser are not to be sent */
};

/* Where an answer's Set-Cookie headers go. */
struct cookie_writer {
    struct buffer *headers;
    const struct settings *settings;
    bool https;
};

/* For as long as that kind of cookie usually lasts. */
void set_cookie(struct cookie_writer writer, enum cookie_kind kind, struct text value);

void set_cookie_for(struct cookie_writer writer, enum cookie_kind kind, struct text value,
                    int64_t seconds);

void set_cookie_removed(struct cookie_writer writer, enum cookie_kind kind);
