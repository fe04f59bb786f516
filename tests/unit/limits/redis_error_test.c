#include "limits/redis_error.h"
#include "unit/support.h"

static struct redis_error parse(const char *text)
{
    return redis_error_parse(text_from(text), "sender");
}

static void assert_redirects(const char *text, enum redis_advice advice, const char *host)
{
    struct redis_error error = parse(text);

    assert_int_equal(error.advice, advice);
    assert_string_equal(error.node.host, host);
    assert_int_equal(error.node.port, 7001);
}

TEST(a_redirection_names_its_node_in_any_form)
{
    assert_redirects("MOVED 1 192.0.2.1:7001", REDIS_ADVICE_MOVE, "192.0.2.1");
    assert_redirects("ASK 1 2001:db8::1:7001", REDIS_ADVICE_ASK, "2001:db8::1");
    assert_redirects("MOVED 1 node.example:7001", REDIS_ADVICE_MOVE, "node.example");
    assert_redirects("MOVED 1 :7001", REDIS_ADVICE_MOVE, "sender");
}

TEST(a_redirection_to_nowhere_is_not_followed)
{
    static const char *const bad[] = {"MOVED",
                                      "MOVED 1",
                                      "MOVED 1 host",
                                      "ASK 1 ?:7001",
                                      "MOVED 1 host:0",
                                      "MOVED 1 host:72537",
                                      "MOVED 1 a]:1:7001"};

    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        assert_int_equal(parse(bad[i]).advice, REDIS_ADVICE_NONE);
        assert_int_equal(parse(bad[i]).fault, REDIS_FAULT_REFUSED);
    }
}

TEST(only_the_code_counts_and_not_the_words_after_it)
{
    assert_int_equal(parse("OOM command not allowed").fault, REDIS_FAULT_FULL);
    assert_int_equal(parse("NOPERM no access to the NOSCRIPT key").advice, REDIS_ADVICE_NONE);
    assert_int_equal(parse("ERR unknown command OOM").fault, REDIS_FAULT_REFUSED);
    assert_int_equal(parse("").fault, REDIS_FAULT_REFUSED);
}

TEST(redis_6_wraps_the_code_of_an_error_within_a_script)
{
    struct redis_error error = parse("ERR Error running script (call to f_0): @user_script:2: "
                                     "@user_script: 2: -READONLY You can't write");

    assert_int_equal(error.fault, REDIS_FAULT_READ_ONLY);
    assert_int_equal(error.advice, REDIS_ADVICE_NONE);
}

TEST(a_proxy_may_word_crossslot_in_its_own_way)
{
    static const char *const wordings[] = {
        "ERR CROSSSLOT Keys in request don't hash to the same slot (command='EVAL')",
        "ERR 'EVAL' command keys must in same slot",
        "ERR Cross-slot queries are not supported for this command",
        "Queries with keys belonging to different nodes are not allowed",
    };

    for (size_t i = 0; i < COUNT_OF(wordings); i++)
        assert_int_equal(parse(wordings[i]).fault, REDIS_FAULT_SCATTERED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_redirection_names_its_node_in_any_form),
        cmocka_unit_test(a_redirection_to_nowhere_is_not_followed),
        cmocka_unit_test(only_the_code_counts_and_not_the_words_after_it),
        cmocka_unit_test(redis_6_wraps_the_code_of_an_error_within_a_script),
        cmocka_unit_test(a_proxy_may_word_crossslot_in_its_own_way),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
