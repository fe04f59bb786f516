/*
 * The text of collection.json, by which the owner of a local install opts in to the export. Adding
 * the ID replaces the file atomically, and leaves the rest as its owner wrote it.
 *
 * Each of these turns the export off, with a warning that gives the cause:
 *
 *   The file      Not a JSON object in UTF-8, a repeated key, over 64 KiB, a symlink, or one that
 *                 cannot be given its mode and ID.
 *   enabled       Missing, or not a boolean.
 *   The endpoint  Missing. Not HTTPS, unless the host is localhost, in 127.0.0.0/8 or [::1].
 *                 Credentials, a query, a fragment, whitespace, a control character, a backslash,
 *                 or anything outside ASCII. A path that ends in /api/v1/write or /api/v1/push,
 *                 since those take Prometheus remote write.
 *   The token     Whitespace or a control character, or the old key remote_write_bearer_token.
 *   machine_id    Anything but 32 hex digits.
 */
#pragma once

#include "base/buffer.h"
#include "export/endpoint.h"

enum {
    COLLECTION_MAX_BYTES = 64 * 1024,
    COLLECTION_ID_LENGTH = 32,
    COLLECTION_KEYS_BYTES = 256,
    COLLECTION_TOKEN_BYTES = 16 * 1024, /* more than web servers take in a header */
};

struct collection {
    bool enabled; /* if false, the rest is empty */
    struct endpoint endpoint;
    char token[COLLECTION_TOKEN_BYTES];        /* empty if there is none */
    char machine_id[COLLECTION_ID_LENGTH + 1]; /* empty until one is added */
    char unknown_keys[COLLECTION_KEYS_BYTES];  /* with commas between, as many as fit */
};

/* A failure leaves the collection wiped. The problem never quotes a value. */
MUST_CHECK bool collection_parse(struct collection *collection, struct text source,
                                 struct problem *problem);

/*
 * Draws a machine_id for an enabled collection that has none. `rewritten` gets the source that it
 * was parsed from with that member added, and with every other member byte for byte.
 */
void collection_add_id(struct collection *collection, struct text source, struct buffer *rewritten);

/* Warns of unknown keys, if there are any. One may be the token's, misspelled. */
void collection_warn(const struct collection *collection);

void collection_wipe(struct collection *collection);
