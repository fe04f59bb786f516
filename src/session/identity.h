/* Decides whose log a request is for, from its cookies alone, and which cookie to set. */
#pragma once

#include <time.h>

#include "base/buffer.h"
#include "session/days_cookie.h"
#include "session/own_cookie.h"

/* The 4 KiB of a real session's cookie decompress to far less than this. */
enum { IDENTITY_SESSION_MAX_BYTES = 256 * 1024 };

enum { IDENTITY_REMEMBERED_SESSIONS = 32 * 1024 };

struct identifier {
    const struct settings *settings;
    struct keyring keyring;
    /*
     * When a request has our own cookie, Flask's is read only to see whether the session has become
     * permanent. These are hashes of valid Flask cookies that were not, so that they need not be
     * decompressed for each batch. No ID is ever taken from here.
     */
    uint32_t non_permanent_sessions[IDENTITY_REMEMBERED_SESSIONS];
    char session[IDENTITY_SESSION_MAX_BYTES]; /* scratch */
};

/* The cookies of a request, and what else is needed to judge them. */
struct credentials {
    struct text own_cookie; /* the data of each is NULL if the request has no such cookie */
    struct text flask_cookie;
    struct text days_cookie;
    struct text just_erased;
    bool has_stopped; /* the visitor has asked not to be recorded */
    bool has_erased;  /* so the ID in Flask's session may be an erased one */
    bool https;
    time_t now;
};

struct identity {
    struct log_id id;
    bool permanent;           /* our cookie outlasts the browser session */
    uint64_t signed_at;       /* of the cookie that holds the ID */
    struct visitor_days days; /* merged from the ID's cookie and USAGE_REMEMBER's */
    /* What USAGE_REMEMBER's cookie held when the request came. */
    struct days_cookie remembered;
    bool has_days_cookie;   /* even one that is not valid */
    bool overrides_flask;   /* it replaces an erased ID, which Flask's session may still hold */
    bool is_new;            /* the ID has just been generated, so it has no log */
    bool own_cookie_failed; /* the request had that cookie, but it was not valid */
    bool flask_cookie_failed;
    /* The caller's storage, of COOKIE_MAX_BYTES. It stays empty if no cookie is to be set. */
    struct buffer set_cookie;
};

/* Notes the cookies in one Cookie header. A request may have several, and the first wins. */
void identity_add_header(const struct identifier *identifier, struct credentials *credentials,
                         struct text header);

/* False only if the ID must go into a signed Flask session that cannot take it. */
MUST_CHECK bool identity_find(struct identifier *identifier, const struct credentials *credentials,
                              struct identity *identity);

/*
 * Gives a visitor whose log has been erased a new ID with no days. Call identity_renew next, which
 * puts the ID in our own cookie, even with USAGE_COOKIE=flask. Flask's session is left alone, since
 * Flask may set it again at any moment, with the old ID and with uploads that we have not seen.
 */
void identity_start_afresh(struct identity *identity);

/*
 * Writes the Set-Cookie value of the receipt: a cookie that a script can read, from which the
 * browser client learns that the ID's cookie is there. It holds only the base path, and expires
 * together with the ID's cookie.
 */
void identity_write_receipt(const struct settings *settings, const struct credentials *credentials,
                            const struct identity *identity, struct buffer *header);

/* Whether our cookie carries days, with these settings. */
bool identity_keeps_days(const struct settings *settings);

/* Signs our cookie again with the identity's present values, and puts it in `set_cookie`. */
void identity_renew(const struct identifier *identifier, const struct credentials *credentials,
                    struct identity *identity);

/*
 * Adds the Set-Cookie header, if one is needed, that makes USAGE_REMEMBER's cookie agree with the
 * identity and the setting. Only a batch that `is_written` sets that cookie, but any may remove it.
 */
void identity_remember(const struct identifier *identifier, const struct credentials *credentials,
                       const struct identity *identity, bool is_written, struct buffer *headers);
