/* The text of collection.json, by which the owner of a local install opts in to the export. */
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

/* Any doubt is a failure, which leaves the collection wiped. The problem quotes no value. */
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
