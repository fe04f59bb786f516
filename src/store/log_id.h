/* A visitor's ID. It is as good as a cookie, so it never goes into any output. */
#pragma once

#include "base/text.h"

enum { LOG_ID_LENGTH = 32 };

/* Lowercase hex with a NUL. */
struct log_id {
    char hex[LOG_ID_LENGTH + 1];
};

void log_id_generate(struct log_id *id);
MUST_CHECK bool log_id_parse(struct log_id *id, struct text text);
