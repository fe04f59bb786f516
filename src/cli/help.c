#include "cli/help.h"

#include <stdio.h>

#include "base/text.h"

enum { WIDTH_COLUMNS = 80 };

static void print_paragraph(struct text rest, const char *margin, int indent)
{
    int column = 0;

    while (rest.length > 0) {
        struct text word = text_take(&rest, ' ');
        if (column > 0 && column + 1 + (int)word.length > WIDTH_COLUMNS) {
            putchar('\n');
            column = 0;
        }
        column += column > 0 ? printf(" ") : printf("%-*s", indent, margin);
        column += printf("%.*s", TEXT_ARGS(word));
    }
    putchar('\n');
}

void help_print_wrapped(const char *text, int indent)
{
    for (struct text rest = text_from(text); rest.length > 0;) {
        print_paragraph(text_take(&rest, '\n'), "", indent);
        if (rest.length > 0)
            putchar('\n');
    }
}

void help_print_comment(const char *text)
{
    print_paragraph(text_from(text), "#", 2);
}

static void print_options(const struct command *command)
{
    for (size_t i = 0; i < command_option_count(command); i++) {
        const struct command_option *option = &command->options[i];
        printf("%s  --%s%s%s\n", i == 0 ? "\nOptions:\n" : "", option->name,
               option->argument ? " " : "", option->argument ? option->argument : "");
        help_print_wrapped(option->help, 6);
    }
}

void help_print_command(const struct command *command)
{
    if (command->name)
        printf("Usage: usagelog [--env-file FILE] %s", command->name);
    else
        printf("Usage: usagelogd [--env-file FILE]");
    printf("%s%s%s\n\n", command_option_count(command) > 0 ? " [OPTION]..." : "",
           command->operands ? " " : "", command->operands ? command->operands : "");
    help_print_wrapped(command->description, 0);
    print_options(command);
    printf("\nExamples:\n");
    for (struct text rest = text_from(command->examples); rest.length > 0;) {
        struct text example = text_take(&rest, '\n');
        printf("  %.*s\n", TEXT_ARGS(example));
    }
}
