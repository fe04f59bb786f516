/* --help, on standard output. */
#pragma once

#include "cli/command.h"

/* Prints `text` wrapped to a terminal's width, each line indented. A '\n' ends a paragraph. */
void help_print_wrapped(const char *text, int indent);

/* Likewise for one paragraph, with "# " before each line. */
void help_print_comment(const char *text);

void help_print_command(const struct command *command);
