/* Random names and keys, from libsodium's generator. */
#pragma once

#include <stddef.h>

enum { RANDOM_MAX_DIGITS = 64 };

/* Fills `hex` with an even number of lowercase hex digits, up to RANDOM_MAX_DIGITS, and a NUL. */
void random_hex(char *hex, size_t size);
