/* Where a log lies: in the root itself, or in a visitor's or a taken directory of it. */
#pragma once

#include "store/log_id.h"

/* The longest name of a log's directory, and of a file in it, each with its NUL. */
enum { LOG_PLACE_DIRECTORY_BYTES = 43, LOG_PLACE_NAME_BYTES = 20 };

struct log_place {
    char directory[LOG_PLACE_DIRECTORY_BYTES]; /* as secret as an ID, which it may be */
};

/* Below the root. */
struct log_path {
    char text[LOG_PLACE_DIRECTORY_BYTES + LOG_PLACE_NAME_BYTES];
};

#define LOG_PLACE_LOCAL ((struct log_place){""})

struct log_place log_place_of(const struct log_id *id);

static inline bool log_place_is_local(const struct log_place *place)
{
    return place->directory[0] == '\0';
}

/* The path of the file called `name` in that place. */
struct log_path log_place_path(const struct log_place *place, const char *name);
