#include "ingest/batch_key.h"

#include <endian.h>
#include <sodium.h>

#include "base/json_scan.h"

#define ID_CHARACTERS TEXT_ALPHANUMERIC "_-"

enum { ID_MIN_LENGTH = 16, ID_MAX_LENGTH = 64 };

/* The hash needs no secret: a sender who makes two keys collide loses only a batch of their own. */
static uint64_t hash(uint64_t seed, struct text text)
{
    uint64_t key[crypto_shorthash_KEYBYTES / sizeof(uint64_t)] = {htole64(seed)};
    uint64_t result;

    crypto_shorthash((unsigned char *)&result, (const unsigned char *)text.data, text.length,
                     (const unsigned char *)key);
    return le64toh(result);
}

static uint64_t hash_json(uint64_t seed, struct text json)
{
    char scratch[JSON_SCAN_STRING_BYTES];
    bool is_string = json.length > 0 && json.data[0] == '"';

    return hash(seed, is_string ? json_scan_string(json, scratch) : json);
}

/* A sum over the event's name and its fields, so that their order does not matter. */
static uint64_t hash_event(uint64_t seed, struct json_scan *scan)
{
    uint64_t sum = 0;

    if (!json_scan_enter(scan, '{'))
        return hash_json(seed, json_scan_take(scan));
    for (struct text member; json_scan_next_member(scan, &member);) {
        if (!json_scan_enter(scan, '{'))
            sum += hash_json(seed, json_scan_take(scan));
        else
            for (struct text field; json_scan_next_member(scan, &field);)
                sum += hash_json(hash_json(seed, field), json_scan_take(scan));
    }
    return sum;
}

uint64_t batch_key(struct text id, struct text events)
{
    char scratch[JSON_SCAN_STRING_BYTES];

    if (id.length == 0)
        return 0;
    id = json_scan_string(id, scratch);
    struct json_scan scan = json_scan_start(events);
    if (id.length < ID_MIN_LENGTH || id.length > ID_MAX_LENGTH ||
        !text_is_made_of(id, ID_CHARACTERS) || !json_scan_enter(&scan, '['))
        return 0;
    uint64_t key = hash(0, id);
    while (json_scan_next_item(&scan))
        key = hash_event(key, &scan);
    return key ? key : 1;
}
