/*
 * The cookie that USAGE_REMEMBER adds: 1.FIRST.ACTIVE.ENGAGED.SIGNATURE. It outlasts the browser
 * session and the ID, so that a visitor who comes back is not counted as a new one.
 *
 * It holds the days of events/visitor_days.h and nothing else, not even when it was signed. So two
 * visitors with the same days have the same cookie, and it is good for a whole number of days after
 * the day ACTIVE.
 */
#pragma once

#include <time.h>

#include "events/visitor_days.h"
#include "session/keyring.h"
#include "session/set_cookie.h"

struct days_cookie {
    struct visitor_days days;
    bool signed_by_fallback;
};

/* Its days are unknown if the value is malformed, forged or out of date, or the setting is off. */
struct days_cookie days_cookie_read(struct text value, const struct settings *settings,
                                    const struct keyring *keyring, time_t now);

void days_cookie_set(struct cookie_writer writer, const struct visitor_days *days,
                     const struct keyring *keyring, time_t now);
