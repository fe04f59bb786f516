/* What the libFuzzer targets share. scripts/fuzz builds and runs them. */
#pragma once

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define FUZZ_TEXT(data, size) ((struct text){(const char *)(data), size})

/* A property that must hold for every input. */
#define FUZZ_REQUIRE(condition) fuzz_require(condition, #condition)

static inline void fuzz_require(bool holds, const char *property)
{
    if (holds)
        return;
    fprintf(stderr, "does not hold: %s\n", property);
    abort();
}

/*
 * Parses with jansson, to compare with our own scanner. jansson wrongly accepts a raw NUL in some
 * places, so this refuses any input that has one.
 */
static inline json_t *fuzz_parse_json(struct text source, size_t flags)
{
    if (memchr(source.data, '\0', source.length))
        return NULL;
    return json_loadb(source.data, source.length, flags, NULL);
}
