#include <stdio.h>

#include "limits/redis_url.h"
#include "unit/support.h"

static struct redis_url url;
static struct problem problem;

static const char *describe(const char *source)
{
    char storage[1024];
    struct buffer description = BUFFER_OVER(storage);

    if (!redis_url_parse(&url, source, &problem))
        fail_msg("%s: %s", source, problem.text);
    redis_url_describe(&url, &description);
    return support_string(buffer_text(&description));
}

TEST(each_form_gets_its_defaults)
{
    assert_string_equal(describe(" REDIS://cache.example "), "redis://cache.example:6379/0");
    assert_string_equal(describe("redis://[::1]:7000/3"), "redis://[::1]:7000/3");
    assert_string_equal(describe("unix:///run/a@b.sock"), "unix:///run/a@b.sock?db=0");
    assert_string_equal(describe("unix://:pw@/run/r.sock?db=2"), "unix:///run/r.sock?db=2");
    assert_string_equal(describe("redis+sentinel://u:p@a:1,b/main/4"),
                        "redis+sentinel://a:1,b:26379/main/4");
}

TEST(other_clients_spellings_mean_the_same)
{
    static const char *const pairs[][2] = {
        {"redis+unix:///run/r.sock", "unix:///run/r.sock?db=0"},
        {"redis+socket:///run/r.sock?virtual_host=2", "unix:///run/r.sock?db=2"},
        {"redis-socket:///run/r.sock?database=3", "unix:///run/r.sock?db=3"},
        {"unix:/run/r.sock", "unix:///run/r.sock?db=0"},
        {"/run/r.sock", "unix:///run/r.sock?db=0"},
        {"Valkey://host", "redis://host:6379/0"},
        {"valkeys://host/1?ssl_cert_reqs=required", "rediss://host:6379/1"},
        {"tcp://host:1?db=4", "redis://host:1/4"},
        {"tls://host/", "rediss://host:6379/0"},
        {"rediss+sentinel://a/main", "rediss+sentinel://a:26379/main/0"},
    };

    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        assert_string_equal(describe(pairs[i][0]), pairs[i][1]);
    describe("redis://:a-longer-one@host?username=pool&password=p%40ss");
    assert_string_equal(url.user, "pool");
    assert_string_equal(url.password, "p@ss");
}

TEST(a_password_may_be_escaped_or_not)
{
    describe("redis://us%65r:p%40:@/%zz%@host/0");
    assert_string_equal(url.user, "user");
    assert_string_equal(url.password, "p@:@/%zz%");
    describe("redis://alone@host");
    assert_string_equal(url.user, "");
    assert_string_equal(url.password, "alone");
}

TEST(an_at_sign_in_an_option_does_not_start_the_host)
{
    assert_string_equal(describe("redis://host/1?password=p@ss"), "redis://host:6379/1");
    assert_string_equal(url.password, "p@ss");
    assert_string_equal(describe("redis://host?db=2&pass=pw&user=me@example.org"),
                        "redis://host:6379/2");
    assert_string_equal(url.user, "me@example.org");
    assert_string_equal(describe("redis://:a?b=c&d@host?username=me@example.org"),
                        "redis://host:6379/0");
    assert_string_equal(url.password, "a?b=c&d");
}

TEST(a_password_may_hold_what_looks_like_an_option)
{
    static const char *const passwords[] = {"a&user=b", "a?pass=b", "6379?db=1",
                                            "p@s?s",    "p@?a=b",   "p@s?$=b"};
    char source[100];

    for (size_t i = 0; i < COUNT_OF(passwords); i++) {
        snprintf(source, sizeof source, "redis://:%s@host?db=1", passwords[i]);
        assert_string_equal(describe(source), "redis://host:6379/1");
        assert_string_equal(url.password, passwords[i]);
    }
}

TEST(a_lone_word_is_the_user_if_an_option_has_the_password)
{
    describe("unix://pool@/run/r.sock?db=0&password=p%40ss");
    assert_string_equal(url.user, "pool");
    assert_string_equal(url.password, "p@ss");
    describe("redis://alone@host?username=pool");
    assert_string_equal(url.user, "pool");
    assert_string_equal(url.password, "alone");
}

TEST(a_bad_url_is_refused_without_its_password)
{
    static const char *const bad[] = {
        "secret",
        "http://:secret@host",
        "redis://:secret@",
        "redis://:secret@host:0",
        "redis://:secret@host:65536",
        "redis://:secret@a,b",
        "redis://:secret@host/x",
        "redis://:secret@host/0?timeout=1",
        "redis://:secret@host/0?client_name=me@example.org",
        "redis://host/0?db=1&sentinel_password=secret@word",
        "redis://:secret@host/0/?client_name=me@example.org",
        "redis://a:1,b:2?password=secret@word",
        "redis://:secret%00@host",
        "redis://:secret@[::1",
        "unix://secret",
        "//:secret@host",
        "rediss://:secret@host?ssl_cert_reqs=none",
        "redis://:secret@host?ssl=true",
        "redis+sentinel://:secret@host:1",
        "redis://user:secret",
    };

    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        if (redis_url_parse(&url, bad[i], &problem))
            fail_msg("took %s", bad[i]);
        assert_contains(problem.text, "REDIS_URL");
        assert_null(strstr(problem.text, "secret"));
    }
}

TEST(a_password_has_a_bound)
{
    char source[2 * REDIS_URL_PART_BYTES];

    snprintf(source, sizeof source, "redis://:%0*d@host", REDIS_URL_PART_BYTES - 1, 0);
    assert_true(redis_url_parse(&url, source, &problem));
    snprintf(source, sizeof source, "redis://:%0*d@host", REDIS_URL_PART_BYTES, 0);
    assert_false(redis_url_parse(&url, source, &problem));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_form_gets_its_defaults),
        cmocka_unit_test(other_clients_spellings_mean_the_same),
        cmocka_unit_test(a_password_may_be_escaped_or_not),
        cmocka_unit_test(an_at_sign_in_an_option_does_not_start_the_host),
        cmocka_unit_test(a_password_may_hold_what_looks_like_an_option),
        cmocka_unit_test(a_lone_word_is_the_user_if_an_option_has_the_password),
        cmocka_unit_test(a_bad_url_is_refused_without_its_password),
        cmocka_unit_test(a_password_has_a_bound),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
