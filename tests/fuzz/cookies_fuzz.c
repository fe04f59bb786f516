/*
 * The input is a Cookie header, which is read with each value of USAGE_COOKIE. The fuzzer cannot
 * forge a signature, so every input must get a new ID.
 */
#include "fuzz/fuzz.h"
#include "fuzz/visitor.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    for (enum cookie_mode mode = COOKIE_OWN; mode <= COOKIE_FLASK; mode++) {
        struct visitor first, second;

        FUZZ_REQUIRE(visitor_identify(&first, mode, FUZZ_TEXT(data, size)));
        FUZZ_REQUIRE(first.identity.is_new);
        FUZZ_REQUIRE(visitor_returns(&first, &second, mode));
    }
    return 0;
}
