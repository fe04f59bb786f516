#include "manual/man_page.h"

#include <stdio.h>

#include "base/text.h"
#include "cli/commands.h"
#include "config/setting_table.h"
#include "manual/setting_list.h"

/* What roff would otherwise typeset as something that a shell does not take. */
static const char *const escapes[256] = {
    ['\\'] = "\\e", ['-'] = "\\-", ['\''] = "\\(aq", ['"'] = "\\(dq", ['~'] = "\\(ti",
};

/* What stands between backquotes is set in bold. */
static void print_escaped(struct text text)
{
    bool bold = false;

    for (size_t i = 0; i < text.length; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        if (byte == '`') {
            bold = !bold;
            printf("\\f%c", bold ? 'B' : 'R');
        } else if (escapes[byte]) {
            printf("%s", escapes[byte]);
        } else {
            putchar(byte);
        }
    }
}

static void print_lines(const char *text, const char *between)
{
    for (struct text rest = text_from(text); rest.length > 0;) {
        if (rest.data[0] == '.')
            printf("\\&");
        print_escaped(text_take(&rest, '\n'));
        printf("\n%s", rest.length > 0 ? between : "");
    }
}

static void print_option(const struct command_option *option)
{
    printf(".TP\n\\fB\\-\\-");
    print_escaped(text_from(option->name));
    printf("\\fI%s", option->argument ? " " : "");
    print_escaped(text_from(option->argument));
    printf("\\fR\n");
    print_lines(option->help, ".IP\n");
}

static void print_command(const struct command *command)
{
    printf(".SS %s%s", command->name, command->operands ? " " : "");
    print_escaped(text_from(command->operands));
    putchar('\n');
    print_escaped(text_from(command->summary));
    printf(".\n.PP\n");
    print_lines(command->description, ".PP\n");
    for (size_t i = 0; i < command_option_count(command); i++)
        print_option(&command->options[i]);
    printf(".PP\n.EX\n");
    print_lines(command->examples, "");
    printf(".EE\n");
}

void man_page_print_commands(void)
{
    for (size_t i = 0; commands[i]; i++)
        print_command(commands[i]);
}

void man_page_print_settings(void)
{
    for (size_t i = 0; i < setting_count; i++) {
        const struct setting *setting = &setting_table[i];
        printf(".TP\n.B %s\n", setting->name);
        print_lines(setting->help, ".IP\n");
        printf("Default: ");
        print_escaped(text_from(setting_default(setting)));
        printf(".\n%s", setting->needs_restart ? SETTING_LIST_RESTART_NOTE "\n" : "");
    }
}
