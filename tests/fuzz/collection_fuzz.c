#include "export/collection.h"
#include "fuzz/fuzz.h"

/* The URL and the token go into curl's configuration, so neither may hold a space or a line end. */
static bool is_one_word(const char *string)
{
    for (; *string; string++)
        if ((unsigned char)*string <= ' ')
            return false;
    return true;
}

/* A file that gains an ID must mean what it meant before. */
static void add_id(struct collection *collection, struct text source)
{
    static char storage[COLLECTION_MAX_BYTES];
    static struct collection again;
    struct buffer rewritten = BUFFER_OVER(storage);
    struct problem problem;

    collection_add_id(collection, source, &rewritten);
    if (rewritten.overflowed)
        return;
    FUZZ_REQUIRE(collection_parse(&again, buffer_text(&rewritten), &problem));
    FUZZ_REQUIRE(memcmp(&again, collection, sizeof again) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct collection collection;
    const struct endpoint *endpoint = &collection.endpoint;
    struct problem problem;

    if (!collection_parse(&collection, FUZZ_TEXT(data, size), &problem) || !collection.enabled)
        return 0;
    FUZZ_REQUIRE(is_one_word(endpoint->url) && is_one_word(collection.token));
    FUZZ_REQUIRE(endpoint->is_loopback || endpoint->url[4] == 's' || endpoint->url[4] == 'S');
    if (!collection.machine_id[0])
        add_id(&collection, FUZZ_TEXT(data, size));
    return 0;
}
