#include "export/endpoint.h"
#include "unit/support.h"

static void assert_taken(const char *url, bool is_loopback)
{
    struct endpoint endpoint;
    struct problem problem;

    if (!endpoint_parse(&endpoint, text_from(url), &problem))
        fail_msg("%s: %s", url, problem.text);
    assert_string_equal(endpoint.url, url);
    assert_int_equal(endpoint.is_loopback, is_loopback);
}

static void assert_refused(const char *url, const char *cause)
{
    struct endpoint endpoint;
    struct problem problem;

    if (endpoint_parse(&endpoint, text_from(url), &problem))
        fail_msg("%s was taken", url);
    assert_contains(problem.text, cause);
    assert_null(strstr(problem.text, "example"));
}

TEST(https_may_go_anywhere)
{
    assert_taken("https://metrics.example", false);
    assert_taken("HTTPS://Metrics.Example:4318/otlp/v1/metrics", false);
    assert_taken("https://[2001:db8::1]:443/@team/a%20b", false);
    assert_taken("https://metrics.example/api/v1/otlp/v1/metrics", false);
    assert_taken("https://localhost/v1/metrics", true);
}

TEST(plain_http_is_for_loopback_alone)
{
    static const char *const others[] = {
        "http://metrics.example/",  "http://localhost.example/", "http://127.0.0.1.example/",
        "http://example/localhost", "http://128.0.0.1/",         "http://0.0.0.0/",
        "http://0127.0.0.1/",       "http://2130706433/",        "http://[::2]/",
    };

    assert_taken("http://127.0.0.1:4318/v1/metrics", true);
    assert_taken("http://127.8.9.10/", true);
    assert_taken("http://LocalHost:4318", true);
    assert_taken("http://[::1]:4318/v1/metrics", true);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_refused(others[i], "must use HTTPS");
}

TEST(other_schemes_are_refused)
{
    assert_refused("metrics.example/v1/metrics", "https://");
    assert_refused("ftp://localhost/", "https://");
    assert_refused("file:///example", "https://");
    assert_refused("https:/metrics.example", "https://");
}

TEST(what_could_hide_a_host_or_a_secret_is_refused)
{
    assert_refused(" https://metrics.example/", "whitespace");
    assert_refused("https://metrics.example/\n", "control");
    assert_refused("https://metrics.example/\x7f", "control");
    assert_refused("https://metrics.example/\xc2\xa0", "ASCII");
    assert_refused("http://localhost\\.example/", "backslash");
    assert_refused("https://user:word@metrics.example/", "credentials");
    assert_refused("http://localhost:80@metrics.example/", "credentials");
    assert_refused("https://metrics.example/?", "query");
    assert_refused("https://metrics.example/#", "fragment");
}

TEST(the_host_and_port_must_be_plain)
{
    assert_refused("https:///example", "host and port");
    assert_refused("https://metrics.example:0/", "host and port");
    assert_refused("https://metrics.example:65536/", "host and port");
    assert_refused("http://127.0.0.1%2eexample/", "host and port");
    assert_refused("http://[::1].example/", "host and port");
    assert_refused("http://localhost:80.example/", "host and port");
}

TEST(a_remote_write_path_is_refused)
{
    assert_refused("https://metrics.example/api/v1/write", "OTLP");
    assert_refused("https://metrics.example/prometheus/api/v1/push/", "OTLP");
    assert_refused("http://localhost:9090/API/v1/Write", "OTLP");
}

TEST(a_url_has_a_bound)
{
    char url[ENDPOINT_URL_BYTES + 1] = "https://metrics.example/";

    memset(url + strlen(url), 'a', ENDPOINT_URL_BYTES - strlen(url));
    assert_refused(url, "shorter");
    url[ENDPOINT_URL_BYTES - 1] = '\0';
    assert_taken(url, false);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(https_may_go_anywhere),
        cmocka_unit_test(plain_http_is_for_loopback_alone),
        cmocka_unit_test(other_schemes_are_refused),
        cmocka_unit_test(what_could_hide_a_host_or_a_secret_is_refused),
        cmocka_unit_test(the_host_and_port_must_be_plain),
        cmocka_unit_test(a_remote_write_path_is_refused),
        cmocka_unit_test(a_url_has_a_bound),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
