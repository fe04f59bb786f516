#include "base/random.h"

#include <assert.h>
#include <sodium.h>

void random_hex(char *hex, size_t size)
{
    unsigned char bytes[RANDOM_MAX_DIGITS / 2];
    size_t count = size / 2;

    assert(size % 2 == 1 && count <= sizeof bytes);
    randombytes_buf(bytes, count);
    sodium_bin2hex(hex, size, bytes, count);
    sodium_memzero(bytes, sizeof bytes);
}
