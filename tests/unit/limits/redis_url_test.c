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

TEST(a_password_may_be_escaped_or_not)
{
    describe("redis://us%65r:p%40:@/%zz%@host/0");
    assert_string_equal(url.user, "user");
    assert_string_equal(url.password, "p@:@/%zz%");
    describe("redis://alone@host");
    assert_string_equal(url.user, "");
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
        "redis://:secret%00@host",
        "redis://:secret@[::1",
        "unix://secret",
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
        cmocka_unit_test(a_password_may_be_escaped_or_not),
        cmocka_unit_test(a_bad_url_is_refused_without_its_password),
        cmocka_unit_test(a_password_has_a_bound),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
