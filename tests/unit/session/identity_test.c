#include <sodium.h>

#include "session/cookie.h"
#include "session/flask_cookie.h"
#include "session/identity.h"
#include "unit/support.h"

#define KEY "the key of the unit tests"
#define OWN_ID "0123456789abcdef0123456789abcdef"
#define FLASK_ID "ffffffffffffffffffffffffffffffff"

/* Format 1, signed at NOW with Python's hashlib. Visitors hold these, so it must always verify. */
#define OWN                                                                                        \
    "usage_log=1.0123456789abcdef0123456789abcdef.1798191000.s.M_T1bWI3UJm64e_WTU2FkDf0-BriS38r"
/* A permanent, compressed session that Flask signed at NOW. */
#define FLASK                                                                                      \
    "session=.eJyrVkotS80ric_JT4_PTFGyUkojAJR0lOILUotyE_"                                          \
    "OA2pSsSopKU3WUSgty8hNTipWsopWKUgvyi0qAqqjDiK0FALaBOZc.ay43mA.w9eBZcTEfqZ_RkP5Mja-C9uKpqM"

enum { NOW = 1798191000, DAY = 24 * 60 * 60 };

static struct settings settings = {
    .secret_key = KEY, .base_path = "/", .flask_cookie_name = "session"};
static struct identifier identifier = {.settings = &settings};
static struct identity identity;

static int set_up(void **state)
{
    static struct keys keys;
    struct problem problem;

    (void)state;
    if (sodium_init() < 0 || !keys_load(&keys, &settings, NULL, &problem))
        return -1;
    keyring_init(&identifier.keyring, &keys);
    return 0;
}

static bool identify(enum cookie_mode mode, const char *header, time_t now)
{
    static char storage[COOKIE_MAX_BYTES];
    struct credentials credentials = {.now = now};

    settings.cookie_mode = mode;
    identity = (struct identity){.set_cookie = BUFFER_OVER(storage)};
    identity_add_header(&identifier, &credentials, text_from(header));
    return identity_find(&identifier, &credentials, &identity);
}

static bool cookie_find(struct text header, struct text wanted, struct text *value)
{
    for (struct text name; cookie_take(&header, &name, value);)
        if (text_equals(name, wanted))
            return true;
    return false;
}

static const char *own_header(void)
{
    return support_string(buffer_text(&identity.set_cookie));
}

static const char *flask_header(struct text json)
{
    static char storage[2 * COOKIE_MAX_BYTES];
    struct buffer header = BUFFER_OVER(storage);

    buffer_add(&header, TEXT(OWN "; session="));
    flask_cookie_seal(json, NOW, &identifier.keyring, &header);
    buffer_add_byte(&header, '\0');
    return storage;
}

/* Returns the JSON inside the session cookie that was set, with the new ID replaced by "ID". */
static const char *session_set(uint64_t *signed_at)
{
    static char storage[COOKIE_MAX_BYTES];
    struct buffer json = BUFFER_OVER(storage);
    struct text value;

    assert_true(cookie_find(buffer_text(&identity.set_cookie), TEXT("session"), &value));
    assert_int_equal(flask_cookie_open(value, &identifier.keyring, NOW, &json, signed_at),
                     FLASK_COOKIE_VALID);
    buffer_add_byte(&json, '\0');
    char *id = strstr(storage, identity.id.hex);
    assert_non_null(id);
    memmove(id + 2, id + LOG_ID_LENGTH, strlen(id + LOG_ID_LENGTH) + 1);
    id[0] = 'I';
    id[1] = 'D';
    return storage;
}

TEST(a_signature_is_good_from_a_day_early_to_31_days)
{
    static const struct {
        time_t now;
        bool is_good;
    } cases[] = {{NOW - DAY - 1, false},
                 {NOW - DAY, true},
                 {NOW + 31 * DAY, true},
                 {NOW + 31 * DAY + 1, false}};

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_true(identify(COOKIE_OWN, OWN, cases[i].now));
        assert_int_equal(strcmp(identity.id.hex, OWN_ID) == 0, cases[i].is_good);
        assert_int_equal(identity.own_cookie_failed, !cases[i].is_good);
        assert_true(identify(COOKIE_OWN, FLASK, cases[i].now));
        assert_int_equal(strcmp(identity.id.hex, FLASK_ID) == 0, cases[i].is_good);
    }
}

TEST(changing_any_byte_gives_a_new_id)
{
    char own[] = OWN;
    char flask[] = FLASK;

    for (size_t i = 0; i < sizeof own - 1 + sizeof flask - 1; i++) {
        bool is_own = i < sizeof own - 1;
        char *byte = is_own ? &own[i] : &flask[i - (sizeof own - 1)];
        *byte ^= 1;
        assert_true(identify(COOKIE_OWN, is_own ? own : flask, NOW));
        assert_true(identity.is_new);
        *byte ^= 1;
    }
}

TEST(our_cookie_is_renewed_after_a_day_and_no_sooner)
{
    assert_true(identify(COOKIE_OWN, OWN, NOW + DAY - 1));
    assert_string_equal(own_header(), "");
    assert_true(identify(COOKIE_OWN, OWN, NOW + DAY));
    assert_contains(own_header(), "usage_log=1." OWN_ID ".1798277400.s.");
    assert_null(strstr(own_header(), "Max-Age"));
}

TEST(our_cookie_becomes_permanent_when_flasks_does)
{
    for (int visits = 0; visits < 2; visits++) {
        assert_true(identify(COOKIE_OWN, flask_header(TEXT("{\"_permanent\":false}")), NOW));
        assert_string_equal(own_header(), "");
    }
    for (int visits = 0; visits < 2; visits++) {
        assert_true(identify(COOKIE_OWN, FLASK "; " OWN, NOW));
        assert_string_equal(identity.id.hex, OWN_ID);
        assert_contains(own_header(), "; Expires=Mon, 25 Jan 2027 09:30:00 GMT; Max-Age=2678400");
    }
}

TEST(adding_an_id_leaves_every_other_byte_of_a_session)
{
    static const char *const cases[][2] = {
        {"{ }", "{ \"event_log_id\":\"ID\"}"},
        {"{\"a\":[1.0e0,NaN,\"\\ud800}\"]}\n",
         "{\"a\":[1.0e0,NaN,\"\\ud800}\"],\"event_log_id\":\"ID\"}\n"},
        {"{\"event_log_id\":{\"x\":1},\"z\":2}", "{\"event_log_id\":\"ID\",\"z\":2}"},
        {"{\"a\":{\"event_log_id\":\"" OWN_ID "\"}}",
         "{\"a\":{\"event_log_id\":\"" OWN_ID "\"},\"event_log_id\":\"ID\"}"},
    };
    uint64_t signed_at = 0;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_true(identify(COOKIE_FLASK, flask_header(text_from(cases[i][0])), NOW + DAY));
        assert_string_equal(session_set(&signed_at), cases[i][1]);
        assert_int_equal(signed_at, NOW);
    }
}

TEST(a_session_that_we_start_is_dated_a_minute_early)
{
    uint64_t signed_at = 0;

    assert_true(identify(COOKIE_FLASK, "session=forged.a.b", NOW));
    assert_string_equal(session_set(&signed_at), "{\"event_log_id\":\"ID\"}");
    assert_int_equal(signed_at, NOW - 60);
}

TEST(a_signed_session_that_cannot_be_read_is_left_alone)
{
    static char huge[IDENTITY_SESSION_MAX_BYTES + 1];

    memset(huge, ' ', sizeof huge);
    huge[0] = '{';
    huge[1] = '}';
    assert_false(identify(COOKIE_FLASK, flask_header((struct text){huge, sizeof huge}), NOW));
    assert_false(identify(COOKIE_FLASK, flask_header(TEXT("[]")), NOW));
    assert_string_equal(own_header(), "");
}

TEST(the_header_is_read_as_werkzeug_reads_it)
{
    static const char *const cases[][2] = {
        {"a=1; a=2", "1"},
        {"A=0;  a = \"1\" ; b", "1"},
        {"bare; j={\"k\":\"v\"}; h=\xff;a=1", "1"},
        {"q=\"x;a=0\"; a=1", "1"},
        {"q=\"x;a=0\"y; a=1", "0\"y"},
        {"b=0, a=0; a=1", "1"},
        {"a; a=1", ""},
    };
    struct text value;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_true(cookie_find(text_from(cases[i][0]), TEXT("a"), &value));
        assert_text_equal(value, cases[i][1]);
    }
    assert_false(cookie_find(TEXT("ba=1; ab=1; =a"), TEXT("a"), &value));
}

TEST(a_signature_cut_short_gives_a_new_id)
{
    char own[] = OWN;

    for (char *end = own + sizeof own - 2; *end != '.'; end--) {
        *end = '\0';
        assert_true(identify(COOKIE_OWN, own, NOW));
        assert_true(identity.is_new);
    }
}

TEST(a_session_that_no_browser_would_keep_is_not_set)
{
    char storage[COOKIE_MAX_BYTES + 1000];
    struct buffer json = BUFFER_OVER(storage);
    uint64_t seed = 1;

    buffer_add(&json, TEXT("{\"uploads\":\""));
    while (json.length < sizeof storage - 2)
        buffer_add_byte(&json, (char)('#' + support_random(&seed, '\\' - '#')));
    buffer_add(&json, TEXT("\"}"));
    assert_false(identify(COOKIE_FLASK, flask_header(buffer_text(&json)), NOW));
    assert_false(identity.flask_cookie_failed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_signature_is_good_from_a_day_early_to_31_days),
        cmocka_unit_test(changing_any_byte_gives_a_new_id),
        cmocka_unit_test(our_cookie_is_renewed_after_a_day_and_no_sooner),
        cmocka_unit_test(our_cookie_becomes_permanent_when_flasks_does),
        cmocka_unit_test(adding_an_id_leaves_every_other_byte_of_a_session),
        cmocka_unit_test(a_session_that_we_start_is_dated_a_minute_early),
        cmocka_unit_test(a_signed_session_that_cannot_be_read_is_left_alone),
        cmocka_unit_test(the_header_is_read_as_werkzeug_reads_it),
        cmocka_unit_test(a_signature_cut_short_gives_a_new_id),
        cmocka_unit_test(a_session_that_no_browser_would_keep_is_not_set),
    };

    return cmocka_run_group_tests(tests, set_up, NULL);
}
