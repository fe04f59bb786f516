#include "session/set_cookie.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/date.h"

enum {
    LONGEST_SECONDS = 400 * DATE_DAY_SECONDS, /* the longest that browsers allow */
    JUST_ERASED_SECONDS = 60,
    DISCARD_SECONDS = 30 * 60, /* the client keeps no event for longer */
};

static const struct {
    const char *name;
    int seconds;
    bool is_for_scripts;
    bool reaches_frames;
} kinds[] = {
    [COOKIE_STOP] = {STOP_COOKIE_NAME, LONGEST_SECONDS, .reaches_frames = true},
    [COOKIE_ERASED] = {ERASED_COOKIE_NAME, .seconds = LONGEST_SECONDS},
    [COOKIE_JUST_ERASED] = {JUST_ERASED_COOKIE_NAME, .seconds = JUST_ERASED_SECONDS},
    [COOKIE_DAYS] = {DAYS_COOKIE_NAME, .seconds = LONGEST_SECONDS},
    [COOKIE_SWITCH] = {"usagelog_switch", LONGEST_SECONDS, .is_for_scripts = true},
    [COOKIE_DISCARD] = {"usagelog_discard", DISCARD_SECONDS, .is_for_scripts = true},
};

/* A frame on another site gets only cookies with SameSite=None, and those must be Secure. */
void set_cookie_for(struct cookie_writer writer, enum cookie_kind kind, struct text value,
                    int64_t seconds)
{
    bool is_secure = writer.https || writer.settings->cookie_secure;

    buffer_printf(writer.headers,
                  "Set-Cookie: %s=%.*s; Path=%s%s; SameSite=%s%s; Max-Age=%" PRId64 "\r\n",
                  kinds[kind].name, TEXT_ARGS(value), writer.settings->base_path,
                  kinds[kind].is_for_scripts ? "" : "; HttpOnly",
                  is_secure && kinds[kind].reaches_frames ? "None" : "Lax",
                  is_secure ? "; Secure" : "", MIN(seconds, kinds[kind].seconds));
}

void set_cookie(struct cookie_writer writer, enum cookie_kind kind, struct text value)
{
    set_cookie_for(writer, kind, value, kinds[kind].seconds);
}

void set_cookie_removed(struct cookie_writer writer, enum cookie_kind kind)
{
    set_cookie_for(writer, kind, TEXT(""), 0);
}
