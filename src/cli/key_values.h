/*
 * Prints a command's result as a list of named values on standard output, either as a table or as
 * one JSON object. A row of the table is printed at once, and the object at the end.
 */
#pragma once

#include <jansson.h>

#include "config/settings.h"

#define KEY_VALUES_FORMAT_OPTION                                                                   \
    {                                                                                              \
        "format", "table|json", "The default is table."                                            \
    }

struct key_values {
    bool is_json;
    json_t *object; /* the values so far; NULL for a table, or if memory has run out */
};

/* `format` is the option's value, or NULL. False after saying what is wrong with it. */
MUST_CHECK bool key_values_choose_format(struct key_values *values, const char *format);

/* The first two values are always the mode and the root. */
void key_values_begin(struct key_values *values, const struct settings *settings);

/* `key` names the value in JSON, and `label` in the table. With no label, the table has no row. */
void key_values_number(struct key_values *values, const char *key, const char *label,
                       uint64_t number);
void key_values_bytes(struct key_values *values, const char *key, const char *label,
                      uint64_t bytes);
void key_values_flag(struct key_values *values, const char *key, const char *label, bool flag);
void key_values_text(struct key_values *values, const char *key, const char *label,
                     const char *text);

/* As key_values_number, but the table leaves out a 0. */
void key_values_if_any(struct key_values *values, const char *key, const char *label,
                       uint64_t number);

/* Adds a value that only JSON has, and takes the caller's reference to it. */
void key_values_json(struct key_values *values, const char *key, json_t *value);

/* Makes a JSON string, in which each byte that is not valid UTF-8 becomes '?'. */
json_t *key_values_make_string(const char *text);

/* Prints the JSON object. If memory has run out, it says so and exits. */
void key_values_end(struct key_values *values);
