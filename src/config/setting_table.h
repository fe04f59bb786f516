/* The one list of settings. Parsing, --help, --check and the shipped documents come from it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum setting_kind {
    SETTING_BOOLEAN,
    SETTING_OPT_OUT,
    SETTING_NUMBER,
    SETTING_DURATION, /* in seconds, from 0 to its maximum */
    SETTING_COOKIE_MODE,
    SETTING_STRING,
    SETTING_TOKEN,   /* a string that is safe in a header */
    SETTING_PATH,    /* "~/" is the home directory */
    SETTING_ROUTE,   /* a URL's path */
    SETTING_ORIGINS, /* a comma list */
    SETTING_SECRET,  /* never trimmed and never shown */
};

struct setting {
    const char *name;
    enum setting_kind kind;
    bool needs_restart; /* a reload leaves it as it was */
    size_t offset;      /* of its member in struct settings */
    size_t size;
    uint64_t minimum, maximum;
    const char *default_value; /* the default, if it is a fixed value */
    const char *default_note;  /* else the default in words, if there is one */
    const char *help;
};

extern const struct setting setting_table[];
extern const size_t setting_count;

/* As a value or in words. Never NULL. */
const char *setting_default(const struct setting *setting);
