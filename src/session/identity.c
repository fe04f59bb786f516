#include "session/identity.h"

#include <ctype.h>
#include <sodium.h>

#include "session/cookie.h"
#include "session/flask_cookie.h"
#include "session/flask_session.h"

/* Signing again once a day keeps a visitor's cookie alive, at one Set-Cookie a day. */
enum { RENEWAL_AGE_SECONDS = 24 * 60 * 60 };

#define RECEIPT_COOKIE_NAME "usagelog_seen"

struct flask_reading {
    enum flask_cookie_state state;
    struct buffer json;
    uint64_t signed_at;
    struct flask_session session; /* zero unless the state is valid */
};

static void note_first(struct text *cookie, struct text value)
{
    if (!cookie->data)
        *cookie = value;
}

void identity_add_header(const struct identifier *identifier, struct credentials *credentials,
                         struct text header)
{
    struct text flask_name = text_from(identifier->settings->flask_cookie_name);

    for (struct text name, value; cookie_take(&header, &name, &value);) {
        if (text_equals(name, flask_name))
            note_first(&credentials->flask_cookie, value);
        if (text_equals(name, TEXT(OWN_COOKIE_NAME)))
            note_first(&credentials->own_cookie, value);
        else if (text_equals(name, TEXT(DAYS_COOKIE_NAME)))
            note_first(&credentials->days_cookie, value);
        else if (text_equals(name, TEXT(JUST_ERASED_COOKIE_NAME)))
            note_first(&credentials->just_erased, value);
        else if (text_equals(name, TEXT(STOP_COOKIE_NAME)))
            credentials->has_stopped |= value.length > 0;
        else if (text_equals(name, TEXT(ERASED_COOKIE_NAME)))
            credentials->has_erased |= value.length > 0;
    }
}

static struct flask_reading read_flask(struct identifier *identifier,
                                       const struct credentials *credentials,
                                       struct identity *identity)
{
    struct flask_reading flask = {
        .state = FLASK_COOKIE_INVALID,
        .json = BUFFER_OVER(identifier->session),
    };

    if (!credentials->flask_cookie.data)
        return flask;
    flask.state = flask_cookie_open(credentials->flask_cookie, &identifier->keyring,
                                    credentials->now, &flask.json, &flask.signed_at);
    if (flask.state == FLASK_COOKIE_VALID &&
        !flask_session_read(&flask.session, buffer_text(&flask.json)))
        flask.state = FLASK_COOKIE_UNREADABLE;
    identity->flask_cookie_failed = flask.state != FLASK_COOKIE_VALID;
    return flask;
}

static void adopt_or_generate_id(struct identity *identity, const struct flask_session *session)
{
    identity->is_new = !session->has_id;
    if (identity->is_new)
        log_id_generate(&identity->id);
    else
        identity->id = session->id;
}

/* The last attributes. If the identity is permanent, the cookie lasts as long as its signature. */
static void add_secure_and_lifetime(struct buffer *header, const struct settings *settings,
                                    const struct credentials *credentials,
                                    const struct identity *identity)
{
    time_t end = (time_t)(identity->signed_at + COOKIE_LIFETIME_SECONDS);
    char date[sizeof "Fri, 25 Dec 2026 09:30:00 GMT"];
    struct tm utc;

    if (credentials->https || settings->cookie_secure)
        buffer_add(header, TEXT("; Secure"));
    if (!identity->permanent)
        return;
    if (gmtime_r(&end, &utc) && strftime(date, sizeof date, "%a, %d %b %Y %H:%M:%S GMT", &utc))
        buffer_printf(header, "; Expires=%s", date);
    buffer_printf(header, "; Max-Age=%lld", (long long)(end - credentials->now));
}

/* As JavaScript's encodeURIComponent does. */
static void add_uri_component(struct buffer *header, const char *text)
{
    for (; *text; text++) {
        unsigned char byte = (unsigned char)*text;
        if (byte < 0x80 && (isalnum(byte) || strchr("-_.!~*'()", byte)))
            buffer_add(header, (struct text){text, 1});
        else
            buffer_printf(header, "%%%02X", byte);
    }
}

void identity_write_receipt(const struct settings *settings, const struct credentials *credentials,
                            const struct identity *identity, struct buffer *header)
{
    buffer_add(header, TEXT(RECEIPT_COOKIE_NAME "="));
    add_uri_component(header, settings->base_path);
    buffer_printf(header, "; Path=%s; SameSite=Lax", settings->base_path);
    add_secure_and_lifetime(header, settings, credentials, identity);
}

void identity_start_afresh(struct identity *identity)
{
    log_id_generate(&identity->id);
    identity->is_new = true;
    identity->days = (struct visitor_days){0};
    identity->overrides_flask = true;
}

bool identity_keeps_days(const struct settings *settings)
{
    return settings->hosted && settings->history && settings->cookie_mode == COOKIE_OWN;
}

void identity_renew(const struct identifier *identifier, const struct credentials *credentials,
                    struct identity *identity)
{
    const struct settings *settings = identifier->settings;
    struct own_cookie cookie = {.id = identity->id,
                                .signed_at = (uint64_t)credentials->now,
                                .permanent = identity->permanent,
                                .overrides_flask = identity->overrides_flask,
                                .days = identity->days};
    struct buffer *header = &identity->set_cookie;

    identity->signed_at = cookie.signed_at;
    header->length = 0;
    buffer_add(header, TEXT(OWN_COOKIE_NAME "="));
    own_cookie_write(&cookie, &identifier->keyring, header);
    buffer_printf(header, "; Path=%s; HttpOnly; SameSite=Lax", settings->base_path);
    add_secure_and_lifetime(header, settings, credentials, identity);
}

void identity_remember(const struct identifier *identifier, const struct credentials *credentials,
                       const struct identity *identity, bool is_written, struct buffer *headers)
{
    const struct days_cookie *held = &identity->remembered;
    struct cookie_writer writer = {headers, identifier->settings, credentials->https};

    if (identifier->settings->remember_seconds == 0 || !visitor_days_known(&identity->days)) {
        if (identity->has_days_cookie)
            set_cookie_removed(writer, COOKIE_DAYS);
    } else if (is_written &&
               (held->signed_by_fallback || !visitor_days_equal(&held->days, &identity->days))) {
        days_cookie_set(writer, &identity->days, &identifier->keyring, credentials->now);
    }
}

static bool is_flask_permanent(struct identifier *identifier, const struct credentials *credentials,
                               struct identity *identity)
{
    uint32_t hash[crypto_shorthash_BYTES / sizeof(uint32_t)];

    if (!credentials->flask_cookie.data)
        return false;
    crypto_shorthash((unsigned char *)hash, (const unsigned char *)credentials->flask_cookie.data,
                     credentials->flask_cookie.length, identifier->keyring.hashing);
    uint32_t *remembered =
        &identifier->non_permanent_sessions[hash[0] % IDENTITY_REMEMBERED_SESSIONS];
    if (*remembered == hash[1])
        return false;
    struct flask_reading flask = read_flask(identifier, credentials, identity);
    if (flask.state == FLASK_COOKIE_VALID && !flask.session.permanent)
        *remembered = hash[1];
    return flask.session.permanent;
}

static void start_own_cookie(struct identifier *identifier, const struct credentials *credentials,
                             struct identity *identity)
{
    struct flask_session session = read_flask(identifier, credentials, identity).session;

    identity->own_cookie_failed = credentials->own_cookie.data != NULL;
    if (credentials->has_erased)
        identity_start_afresh(identity);
    else
        adopt_or_generate_id(identity, &session);
    identity->permanent = session.permanent;
    identity->days = identity->remembered.days;
    identity_renew(identifier, credentials, identity);
}

static void follow_own_cookie(struct identifier *identifier, const struct credentials *credentials,
                              const struct own_cookie *ours, struct identity *identity)
{
    identity->id = ours->id;
    identity->signed_at = ours->signed_at;
    identity->overrides_flask = ours->overrides_flask;
    identity->permanent = ours->permanent || is_flask_permanent(identifier, credentials, identity);
    if (identity_keeps_days(identifier->settings))
        identity->days = visitor_days_merge(&ours->days, &identity->remembered.days);
    if (identity->permanent != ours->permanent ||
        !visitor_days_equal(&identity->days, &ours->days) || ours->signed_by_fallback ||
        ours->signed_at > (uint64_t)credentials->now + COOKIE_CLOCK_SKEW_SECONDS ||
        ours->signed_at + RENEWAL_AGE_SECONDS <= (uint64_t)credentials->now)
        identity_renew(identifier, credentials, identity);
}

/*
 * Flask rejects a session that is dated after its own clock, so a new one is dated a little early.
 */
static bool start_session(struct flask_reading *flask, time_t now)
{
    flask->signed_at = (uint64_t)now - COOKIE_CLOCK_SKEW_SECONDS;
    buffer_add(&flask->json, TEXT("{}"));
    return flask_session_read(&flask->session, buffer_text(&flask->json));
}

static bool identify_by_flask(struct identifier *identifier, const struct credentials *credentials,
                              struct identity *identity)
{
    const struct settings *settings = identifier->settings;
    struct flask_reading flask = read_flask(identifier, credentials, identity);
    struct buffer *header = &identity->set_cookie;

    if (flask.state == FLASK_COOKIE_UNREADABLE ||
        (flask.state == FLASK_COOKIE_INVALID && !start_session(&flask, credentials->now)))
        return false;
    adopt_or_generate_id(identity, &flask.session);
    identity->permanent = flask.session.permanent;
    identity->signed_at = flask.signed_at;
    if (!identity->is_new)
        return true;
    if (!flask_session_set_id(&flask.session, &flask.json, &identity->id))
        return false;
    buffer_printf(header, "%s=", settings->flask_cookie_name);
    flask_cookie_seal(buffer_text(&flask.json), flask.signed_at, &identifier->keyring, header);
    buffer_add(header, TEXT("; Path=/; HttpOnly; SameSite=Lax"));
    add_secure_and_lifetime(header, settings, credentials, identity);
    return !header->overflowed;
}

bool identity_find(struct identifier *identifier, const struct credentials *credentials,
                   struct identity *identity)
{
    bool uses_flask = identifier->settings->cookie_mode == COOKIE_FLASK;
    struct own_cookie ours;
    bool has_ours =
        credentials->own_cookie.data &&
        own_cookie_read(&ours, credentials->own_cookie, &identifier->keyring, credentials->now);

    identity->has_days_cookie = credentials->days_cookie.length > 0;
    identity->remembered = days_cookie_read(credentials->days_cookie, identifier->settings,
                                            &identifier->keyring, credentials->now);
    if (has_ours && (!uses_flask || ours.overrides_flask))
        follow_own_cookie(identifier, credentials, &ours, identity);
    else if (uses_flask && !credentials->has_erased)
        return identify_by_flask(identifier, credentials, identity);
    else
        start_own_cookie(identifier, credentials, identity);
    return true;
}
