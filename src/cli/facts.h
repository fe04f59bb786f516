/* A command's result as named figures on standard output: a table, or one JSON object. */
#pragma once

#include "config/settings.h"

#define FACTS_FORMAT_OPTION                                                                        \
    {                                                                                              \
        "format", "table|json", "The default is table."                                            \
    }

struct facts {
    bool json;
};

/* `format` is the option's value, or NULL. False after saying what is wrong with it. */
MUST_CHECK bool facts_choose_format(struct facts *facts, const char *format);

/* The first two facts are always the mode and the root. */
void facts_begin(const struct facts *facts, const struct settings *settings);

/* `key` is for JSON and `label` for the table, which leaves out a fact whose label is NULL. */
void facts_number(const struct facts *facts, const char *key, const char *label, uint64_t number);
void facts_bytes(const struct facts *facts, const char *key, const char *label, uint64_t bytes);
void facts_flag(const struct facts *facts, const char *key, const char *label, bool flag);
void facts_text(const struct facts *facts, const char *key, const char *label, const char *text);

/* As facts_number, but the table leaves out a 0. */
void facts_if_any(const struct facts *facts, const char *key, const char *label, uint64_t number);

/* Prints a JSON string, in which a byte that is no part of UTF-8 becomes '?'. */
void facts_quote(const char *text);

void facts_end(const struct facts *facts);
