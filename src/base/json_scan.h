/*
 * Walks JSON in place, for the two documents that visitors send: a batch and a Flask session.
 * jansson will not do for these. It refuses things that Python accepts (NaN, huge numbers, lone
 * surrogates, \u0000), and it cannot say where a value lies, which editing a session needs.
 *
 * The scanner checks all that it passes. After a fault every call fails or gives nothing, so one
 * json_scan_finish at the end covers a whole walk.
 */
#pragma once

#include "base/text.h"

enum {
    JSON_SCAN_MAX_DEPTH = 2048, /* within one value that is taken whole */
    JSON_SCAN_STRING_BYTES = 256,
};

struct json_scan {
    const char *at; /* always past any whitespace */
    const char *end;
    bool is_first; /* nothing has been read since the opening bracket */
    bool failed;
};

struct json_scan json_scan_start(struct text source);

/* Steps into the next value if it is an object or an array, as `opener` says. */
MUST_CHECK bool json_scan_enter(struct json_scan *scan, char opener);

/*
 * Each moves to the next value of what was entered, which the caller must then enter or take.
 * After the last one they step out, and return false.
 */
MUST_CHECK bool json_scan_next_member(struct json_scan *scan, struct text *key);
MUST_CHECK bool json_scan_next_item(struct json_scan *scan);

/* Skips the next value, and returns exactly its bytes, with any quotes or brackets. */
struct text json_scan_take(struct json_scan *scan);

/* Whether all was well formed, and nothing follows. */
MUST_CHECK bool json_scan_finish(const struct json_scan *scan);

/*
 * Decodes a key, or a string from json_scan_take, for comparing with ASCII words. An escaped
 * character outside ASCII becomes the byte 0xff. The result points into `value` or `scratch`. It is
 * empty if the value is not a string, or does not fit.
 */
struct text json_scan_string(struct text value, char scratch[static JSON_SCAN_STRING_BYTES]);
