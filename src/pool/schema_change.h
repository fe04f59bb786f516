/* What a reload's schema would do to the lines that are already stored. */
#pragma once

#include "service/config.h"

/* Warns if lines that count under `running` would not under `fresh`. */
void schema_change_warn(const struct config *running, const struct config *fresh);
