/*
 * Fuzzes the code that runs once a Flask cookie's signature has been verified. The input is signed
 * twice: as a session's JSON, and as a compressed session.
 */
#include "fuzz/visitor.h"
#include "session/base64url.h"
#include "session/flask_cookie.h"
#include "session/flask_session.h"

/* jansson must find the ID in the edited session, and everything else as it was. */
static void check_edit(struct text source, json_t *before)
{
    static char storage[IDENTITY_SESSION_MAX_BYTES];
    struct buffer json = BUFFER_OVER(storage);
    struct flask_session session;
    struct log_id id = {"0123456789abcdef0123456789abcdef"};

    buffer_add(&json, source);
    FUZZ_REQUIRE(flask_session_read(&session, buffer_text(&json)));
    FUZZ_REQUIRE(session.permanent == json_is_true(json_object_get(before, "_permanent")));
    FUZZ_REQUIRE(flask_session_set_id(&session, &json, &id));
    json_t *after = json_loadb(json.data, json.length, 0, NULL);
    json_object_set_new(before, "event_log_id", json_string(id.hex));
    FUZZ_REQUIRE(json_equal(before, after));
    json_decref(after);
}

static void visit_with(struct text header)
{
    struct visitor first, second;

    FUZZ_REQUIRE(visitor_identify(&first, COOKIE_OWN, header));
    if (visitor_identify(&first, COOKIE_FLASK, header) && first.identity.is_new)
        FUZZ_REQUIRE(visitor_returns(&first, &second, COOKIE_FLASK));
}

static void sign_as_compressed(struct buffer *header, struct text bytes,
                               const struct keyring *keyring)
{
    struct hmac_sha1_ctx context = keyring->keys[1].flask;
    uint8_t signature[SHA1_DIGEST_SIZE];
    size_t start = header->length;

    buffer_add_byte(header, '.');
    base64url_encode(header, bytes.data, bytes.length);
    buffer_add_byte(header, '.');
    base64url_encode(header, &(uint32_t){htobe32(VISITOR_NOW)}, sizeof(uint32_t));
    hmac_sha1_update(&context, header->length - start, (uint8_t *)header->data + start);
    hmac_sha1_digest(&context, sizeof signature, signature);
    buffer_add_byte(header, '.');
    base64url_encode(header, signature, sizeof signature);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct keyring *keyring = &visitor_identifier(COOKIE_FLASK)->keyring;
    char storage[4 * COOKIE_MAX_BYTES];
    struct buffer header = BUFFER_OVER(storage);
    json_t *parsed = fuzz_parse_json(FUZZ_TEXT(data, size), 0);

    if (json_is_object(parsed))
        check_edit(FUZZ_TEXT(data, size), parsed);
    json_decref(parsed);

    buffer_add(&header, TEXT("session="));
    flask_cookie_seal(FUZZ_TEXT(data, size), VISITOR_NOW, keyring, &header);
    visit_with(buffer_text(&header));
    header.length = strlen("session=");
    sign_as_compressed(&header, FUZZ_TEXT(data, size), keyring);
    visit_with(buffer_text(&header));
    return 0;
}
