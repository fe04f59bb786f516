/* The name of a hosted log. It is as good as a cookie, so it never goes into any output. */
#pragma once

#include "base/text.h"

enum { LOG_ID_LENGTH = 32 };

/* Lowercase hex with a NUL. The empty ID, `(struct log_id){0}`, names the one local log. */
struct log_id {
    char hex[LOG_ID_LENGTH + 1];
};

void log_id_generate(struct log_id *id);
MUST_CHECK bool log_id_parse(struct log_id *id, struct text text);

static inline bool log_id_is_local(const struct log_id *id)
{
    return id->hex[0] == '\0';
}
