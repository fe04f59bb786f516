#include "events/line_cache.h"

/*
 * A usual line is a head, an event's name, MIDDLE, the run_id and the fields. Each byte of its head
 * lies between the bytes at the same place in HEAD_LOW and HEAD_HIGH.
 */
#define HEAD_LOW "ts=0000-00-00T00:00:00Z event="
#define HEAD_HIGH "ts=9999-99-99T99:99:99Z event="
#define MIDDLE " schema_version=1 run_id="

enum {
    HEAD_BYTES = sizeof HEAD_LOW - 1,
    TIME_START = sizeof "ts=" - 1,
    TIME_BYTES = sizeof "2026-12-25T09:30:00Z" - 1,
    RUN_ID_BYTES = 8,
    MIDDLE_BYTES = sizeof MIDDLE - 1 + RUN_ID_BYTES,
    WORD_BYTES = sizeof(uint64_t),
};

/* The compiler turns these into SSE2, NEON or plain loops. */
typedef unsigned char lanes __attribute__((vector_size(16)));
typedef uint64_t lane_words __attribute__((vector_size(16)));

static inline lanes load_lanes(const char *bytes)
{
    lanes loaded;

    memcpy(&loaded, bytes, sizeof loaded);
    return loaded;
}

static inline uint64_t load_word(const char *bytes)
{
    uint64_t loaded;

    memcpy(&loaded, bytes, sizeof loaded);
    return loaded;
}

/* Compares 16 bytes at once. A byte of the result is 0xff if that byte is within its bounds. */
static inline lanes within(const char *bytes, const char *low, const char *high)
{
    return (lanes)(load_lanes(bytes) - load_lanes(low) <= load_lanes(high) - load_lanes(low));
}

static inline bool all(lanes results)
{
    return (((lane_words)results)[0] & ((lane_words)results)[1]) == UINT64_MAX;
}

static inline bool is_usual_head(const char *head)
{
    const size_t last = HEAD_BYTES - sizeof(lanes);

    return all(within(head, HEAD_LOW, HEAD_HIGH) &
               within(head + last, &HEAD_LOW[last], &HEAD_HIGH[last]));
}

static inline bool is_usual_middle(const char *middle)
{
    const char *last = middle + MIDDLE_BYTES - sizeof(lanes);

    return memcmp(middle, MIDDLE, sizeof MIDDLE - 1) == 0 &&
           all(within(last, " run_id=00000000", " run_id=99999999") |
               within(last, " run_id=aaaaaaaa", " run_id=ffffffff"));
}

static inline bool split(struct text line, struct usual_line *usual)
{
    if (line.length <= HEAD_BYTES + MIDDLE_BYTES ||
        line.length > HEAD_BYTES + MIDDLE_BYTES + LINE_CACHE_KEY_BYTES || !is_usual_head(line.data))
        return false;
    const char *event = line.data + HEAD_BYTES;
    const char *middle = memchr(event, ' ', line.length - HEAD_BYTES - MIDDLE_BYTES + 1);
    if (!middle || middle == event || !is_usual_middle(middle))
        return false;
    usual->time = (struct text){line.data + TIME_START, TIME_BYTES};
    usual->event = text_between(event, middle);
    usual->fields = text_between(middle + MIDDLE_BYTES, line.data + line.length);
    return true;
}

/* Hashes only a few words of the text: hashing it all would cost more than the rare collision. */
static inline size_t first_slot(const struct usual_line *usual)
{
    struct text fields = usual->fields;
    uint64_t hash = load_word(usual->event.data + usual->event.length - WORD_BYTES) + fields.length;

    if (fields.length >= WORD_BYTES) {
        size_t last = fields.length - WORD_BYTES;
        hash += load_word(fields.data + last / 4) * 3 + load_word(fields.data + last / 2) * 5 +
                load_word(fields.data + last) * 7;
    }
    return (size_t)((hash * 0x9e3779b97f4a7c15) >> (64 - LINE_CACHE_HASH_BITS));
}

/* Most names are 8 to 16 bytes, so comparing two overlapping words saves a call of memcmp. */
static inline bool starts_with(const char *key, struct text text)
{
    size_t last = text.length - WORD_BYTES;

    if (text.length < WORD_BYTES || last > WORD_BYTES)
        return memcmp(key, text.data, text.length) == 0;
    return load_word(key) == load_word(text.data) &&
           load_word(key + last) == load_word(text.data + last);
}

static inline bool holds(const struct line_cache_slot *slot, const struct usual_line *usual)
{
    return slot->event_length == usual->event.length &&
           slot->fields_length == usual->fields.length && starts_with(slot->key, usual->event) &&
           memcmp(slot->key + usual->event.length, usual->fields.data, usual->fields.length) == 0;
}

enum line_cache_result line_cache_find(const struct line_cache *cache, struct text line,
                                       struct usual_line *usual, uint32_t *meaning)
{
    if (!split(line, usual))
        return LINE_CACHE_UNUSUAL;
    const struct line_cache_slot *slots = &cache->slots[first_slot(usual)];
    for (size_t i = 0; i < LINE_CACHE_PROBES; i++) {
        if (holds(&slots[i], usual)) {
            *meaning = slots[i].meaning;
            return LINE_CACHE_HIT;
        }
    }
    return LINE_CACHE_MISS;
}

void line_cache_store(struct line_cache *cache, const struct usual_line *usual, uint32_t meaning)
{
    struct line_cache_slot *slot = &cache->slots[first_slot(usual)];

    for (size_t i = 1; i < LINE_CACHE_PROBES && slot->event_length > 0; i++)
        slot++;
    slot->meaning = meaning;
    slot->event_length = (uint8_t)usual->event.length;
    slot->fields_length = (uint8_t)usual->fields.length;
    memcpy(slot->key, usual->event.data, usual->event.length);
    memcpy(slot->key + slot->event_length, usual->fields.data, usual->fields.length);
}
