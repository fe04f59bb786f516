/* A Cookie header, in both modes. No input can be signed, so none may name an existing log. */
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
