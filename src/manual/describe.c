/*
 * A tool of the build. It copies standard input to standard output, and puts the settings or the
 * commands in place of a line that asks for them.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "manual/man_page.h"
#include "manual/setting_list.h"

static const struct {
    const char *line;
    void (*print)(void);
} placeholders[] = {
    {"@MAN_COMMANDS@\n", man_page_print_commands},
    {"@MAN_SETTINGS@\n", man_page_print_settings},
    {"@ENV_SETTINGS@\n", setting_list_print_env_file},
    {"@MARKDOWN_SETTINGS@\n", setting_list_print_markdown},
};

static void expand(const char *line)
{
    for (size_t i = 0; i < COUNT_OF(placeholders); i++) {
        if (strcmp(line, placeholders[i].line) == 0) {
            placeholders[i].print();
            return;
        }
    }
    printf("%s", line);
}

int main(void)
{
    char *line = NULL;
    size_t capacity = 0;

    while (getline(&line, &capacity, stdin) > 0)
        expand(line);
    free(line);
    return fflush(stdout) == 0 && !ferror(stdout) && !ferror(stdin) ? EXIT_SUCCESS : EXIT_FAILURE;
}
