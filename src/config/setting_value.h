/* One setting's value, from text and back. */
#pragma once

#include "base/buffer.h"
#include "config/setting_table.h"
#include "config/settings.h"

/* The problem names the setting and the remedy, and never repeats the value. */
MUST_CHECK bool setting_value_parse(const struct setting *setting, struct text value,
                                    struct settings *settings, struct problem *problem);

/* A secret shows only whether it is set. */
void setting_value_format(const struct setting *setting, const struct settings *settings,
                          struct buffer *buffer);
