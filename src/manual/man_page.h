/* The parts of the man pages that come from the tables, as roff on standard output. */
#pragma once

void man_page_print_commands(void);
void man_page_print_settings(void);
