/* Decides whose log a request is for, from its cookies alone, and which cookie to set. */
#pragma once

#include <time.h>

#include "base/buffer.h"
#include "session/days_cookie.h"
#include "session/own_cookie.h"

/* A cookie's 4 KiB inflate to far less than this, unless they were made to. */
enum { IDENTITY_SESSION_MAX_BYTES = 256 * 1024 };

enum { IDENTITY_REMEMBERED_SESSIONS = 32 * 1024 };

struct identifier {
    const struct settings *settings;
    struct keyring keyring;
    /*
     * Beside our own cookie, Flask's matters only if it has become permanent. These are hashes of
     * valid ones that had not, to spare inflating them for each batch. They never yield an ID.
     */
    uint32_t passing_sessions[IDENTITY_REMEMBERED_SESSIONS];
    char session[IDENTITY_SESSION_MAX_BYTES]; /* scratch */
};

/* What a request shows of its sender. */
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
    struct visitor_days days; /* as our two cookies have them together */
    struct days_cookie remembered;
    bool has_days_cookie; /* even one that is not valid */
    bool overrides_flask; /* it replaces an erased ID, which Flask's session may still hold */
    bool is_new;          /* drawn just now, so it has no log */
    bool own_cookie_failed;
    bool flask_cookie_failed;
    struct buffer set_cookie; /* the caller's COOKIE_MAX_BYTES; empty if no cookie is to be set */
};

/* Notes the cookies in one Cookie header. A request may have several, and the first wins. */
void identity_add_header(const struct identifier *identifier, struct credentials *credentials,
                         struct text header);

/* False only if the ID must go into a signed Flask session that cannot take it. */
MUST_CHECK bool identity_find(struct identifier *identifier, const struct credentials *credentials,
                              struct identity *identity);

/*
 * Gives a visitor whose log has been erased a new ID with no days; identity_renew then makes its
 * cookie. That is ours in either mode. Flask's session is left alone, since Flask may set it again
 * at any moment, with the old ID and with uploads that we have not seen.
 */
void identity_start_afresh(struct identity *identity);

/*
 * Writes the value of a Set-Cookie that tells the browser client that the ID's cookie is there. It
 * holds only the base path, and ends when that cookie does.
 */
void identity_write_receipt(const struct settings *settings, const struct credentials *credentials,
                            const struct identity *identity, struct buffer *header);

/* Whether our cookie carries days, with these settings. */
bool identity_keeps_days(const struct settings *settings);

/* Makes `set_cookie` our cookie as the identity now stands, such as after its days have moved. */
void identity_renew(const struct identifier *identifier, const struct credentials *credentials,
                    struct identity *identity);

/*
 * Adds the Set-Cookie header, if one is needed, that makes USAGE_REMEMBER's cookie agree with the
 * identity and the setting. Only a batch that `is_written` sets that cookie, but any may remove it.
 */
void identity_remember(const struct identifier *identifier, const struct credentials *credentials,
                       const struct identity *identity, bool is_written, struct buffer *headers);
