/*
 * Walks JSON in place, for the two documents that visitors send: a batch and a Flask session.
 * jansson will not do for these. It refuses things that Python accepts (NaN, huge numbers, lone
 * surrogates, \u0000), and it cannot say where a value lies, which editing a session needs.
 *
 * A value is a text that holds exactly its own bytes, with any quotes or brackets.
 */
#pragma once

#include "base/text.h"

enum {
    JSON_SCAN_MAX_DEPTH = 2048,
    JSON_SCAN_STRING_BYTES = 256,
};

/* Checks the whole document. The other functions take only what comes from a checked one. */
MUST_CHECK bool json_scan_document(struct text source, struct text *value);

/* If `value` is an object or an array, as `opener` says, readies `rest` for the next two. */
MUST_CHECK bool json_scan_enter(struct text value, char opener, struct text *rest);

/* False after the last one. `key` is a string value. */
MUST_CHECK bool json_scan_member(struct text *rest, struct text *key, struct text *value);
MUST_CHECK bool json_scan_element(struct text *rest, struct text *value);

/*
 * What a string holds, for comparing with ASCII words: escapes of other characters give 0xff. The
 * result is in `value` or `scratch`. It is empty if `value` is no string or would not fit.
 */
struct text json_scan_string(struct text value, char scratch[static JSON_SCAN_STRING_BYTES]);

/* The value of the last member called `name`, as in Python. Its data is NULL if there is none. */
struct text json_scan_find(struct text members, struct text name);
