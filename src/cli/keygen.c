#include <sodium.h>
#include <stdio.h>
#include <sysexits.h>

#include "cli/commands.h"

enum { KEY_BYTES = 32 };

static int run(const struct invocation *invocation)
{
    unsigned char key[KEY_BYTES];
    char hex[2 * KEY_BYTES + 1];

    (void)invocation;
    randombytes_buf(key, sizeof key);
    puts(sodium_bin2hex(hex, sizeof hex, key, sizeof key));
    sodium_memzero(key, sizeof key);
    sodium_memzero(hex, sizeof hex);
    return EX_OK;
}

const struct command keygen_command = {
    .name = "keygen",
    .summary = "Print a strong key",
    .description = "Prints 256 random bits in hex, for SECRET_KEY or SECRET_KEY_FILE. Give Flask "
                   "the same key.",
    .examples = "(umask 077; usagelog keygen > secret.key)",
    .run = run,
};
