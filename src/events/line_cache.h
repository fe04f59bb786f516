/*
 * Remembers what lines meant, so that few of them need parsing. Nearly every line is a "usual" one:
 * it is exactly as line_write makes it, and differs from an earlier line only in its time and
 * run_id. The meaning is any number that the caller stores, such as the index of a combination.
 */
#pragma once

#include "base/text.h"

enum {
    LINE_CACHE_HASH_BITS = 12,  /* many more slots than combinations, so that few collide */
    LINE_CACHE_PROBES = 4,      /* slots in which one line may be */
    LINE_CACHE_KEY_BYTES = 122, /* makes a slot two lines of the processor's cache */
};

/* The parts of a line as line_write makes it. */
struct usual_line {
    struct text time;
    struct text event;
    struct text fields; /* all that follows the run_id */
};

struct line_cache_slot {
    uint32_t meaning;
    uint8_t event_length, fields_length;
    char key[LINE_CACHE_KEY_BYTES];
};

/* A zeroed cache is empty. */
struct line_cache {
    struct line_cache_slot slots[(1 << LINE_CACHE_HASH_BITS) + LINE_CACHE_PROBES];
};

enum line_cache_result {
    LINE_CACHE_HIT,     /* the line parses as the one stored with `meaning` did, but for its time */
    LINE_CACHE_MISS,    /* `usual` is set, and can be stored */
    LINE_CACHE_UNUSUAL, /* the line has another form */
};

MUST_CHECK enum line_cache_result line_cache_find(const struct line_cache *cache, struct text line,
                                                  struct usual_line *usual, uint32_t *meaning);

/* May forget another line. */
void line_cache_store(struct line_cache *cache, const struct usual_line *usual, uint32_t meaning);
