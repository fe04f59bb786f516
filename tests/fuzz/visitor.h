/* For the two targets that read cookies. */
#pragma once

#include <sodium.h>

#include "fuzz/fuzz.h"
#include "session/cookie.h"
#include "session/identity.h"

enum { VISITOR_NOW = 1798191000 };

struct visitor {
    struct identity identity;
    char set_cookie[COOKIE_MAX_BYTES];
};

static inline struct identifier *visitor_identifier(enum cookie_mode mode)
{
    static struct settings settings = {.base_path = "/", .flask_cookie_name = "session"};
    static struct identifier identifier;
    static struct keys keys = {.count = 2, .ends = {32, 64}};

    if (!identifier.settings) {
        FUZZ_REQUIRE(sodium_init() >= 0);
        randombytes_buf(keys.bytes, 64);
        keyring_init(&identifier.keyring, &keys);
        identifier.settings = &settings;
    }
    settings.cookie_mode = mode;
    return &identifier;
}

static inline bool visitor_identify(struct visitor *visitor, enum cookie_mode mode,
                                    struct text header)
{
    struct identifier *identifier = visitor_identifier(mode);
    struct credentials credentials = {.now = VISITOR_NOW};

    visitor->identity = (struct identity){.set_cookie = BUFFER_OVER(visitor->set_cookie)};
    identity_add_header(identifier, &credentials, header);
    return identity_find(identifier, &credentials, &visitor->identity);
}

/* Whether the cookie that `first` was given brings back the same ID. */
static inline bool visitor_returns(const struct visitor *first, struct visitor *second,
                                   enum cookie_mode mode)
{
    return visitor_identify(second, mode, buffer_text(&first->identity.set_cookie)) &&
           !second->identity.is_new && strcmp(first->identity.id.hex, second->identity.id.hex) == 0;
}
