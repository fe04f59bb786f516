/* The settings as the example env file and the manual list them, on standard output. */
#pragma once

#define SETTING_LIST_RESTART_NOTE "A change needs a restart."

void setting_list_print_env_file(void);
void setting_list_print_markdown(void);
