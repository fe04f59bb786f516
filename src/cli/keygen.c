#include <sodium.h>
#include <stdio.h>
#include <sysexits.h>

#include "base/random.h"
#include "cli/commands.h"

enum { KEY_BYTES = 32 };

static int run(const struct invocation *invocation)
{
    char hex[2 * KEY_BYTES + 1];

    (void)invocation;
    random_hex(hex, sizeof hex);
    puts(hex);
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
