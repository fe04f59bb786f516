/* The settings as the example env file and the manual list them, on standard output. */
#pragma once

#include "config/setting_table.h"

#define SETTING_LIST_RESTART_NOTE "A change needs a restart."

/* The default, as a value or in words. Never NULL. */
const char *setting_list_default(const struct setting *setting);

void setting_list_print_env_file(void);
void setting_list_print_markdown(void);
