/*
 * The input is a REDIS_URL. If it is accepted, its description for messages must fit the buffer,
 * and must not reveal the user or the password.
 */
#include "fuzz/fuzz.h"
#include "limits/redis_url.h"

static struct text describe(const struct redis_url *url, struct buffer description)
{
    redis_url_describe(url, &description);
    FUZZ_REQUIRE(!description.overflowed);
    return buffer_text(&description);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *source = strndup((const char *)data, size);
    char with[4096], without[4096];
    struct redis_url url;
    struct problem problem;

    if (redis_url_parse(&url, source, &problem)) {
        FUZZ_REQUIRE(url.host_count > 0 || url.name[0] == '/');
        FUZZ_REQUIRE(memchr(url.password, '\0', sizeof url.password) &&
                     memchr(url.user, '\0', sizeof url.user));
        struct text described = describe(&url, BUFFER_OVER(with));
        url.user[0] = url.password[0] = '\0';
        FUZZ_REQUIRE(text_equals(described, describe(&url, BUFFER_OVER(without))));
    }
    free(source);
    return 0;
}
