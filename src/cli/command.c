#include "cli/command.h"

#include <getopt.h>
#include <string.h>
#include <sysexits.h>

#include "base/diag.h"

/* What getopt_long returns: past every letter, with a command's own options in their order. */
enum { OPTION_ENV_FILE = 256, OPTION_FIRST_OWN };

size_t command_option_count(const struct command *command)
{
    size_t count = 0;

    while (count < COMMAND_MAX_OPTIONS && command->options[count].name)
        count++;
    return count;
}

static void list_options(const struct command *command, struct option *options)
{
    size_t count = command_option_count(command);

    for (size_t i = 0; i < count; i++)
        options[i] = (struct option){
            .name = command->options[i].name,
            .has_arg = command->options[i].argument ? required_argument : no_argument,
            .val = OPTION_FIRST_OWN + (int)i,
        };
    options[count] = (struct option){"env-file", required_argument, NULL, OPTION_ENV_FILE};
    options[count + 1] = (struct option){"help", no_argument, NULL, 'h'};
}

static int refuse(const struct command *command, const char *cause, const char *word)
{
    diag_error("%s %s; see usagelog%s%s --help", cause, word, command->name ? " " : "d",
               command->name ? command->name : "");
    return EX_USAGE;
}

static bool note_option(struct invocation *invocation, size_t index)
{
    const struct command *command = invocation->command;

    invocation->options[index] = optarg ? optarg : "";
    for (size_t i = 0; i < COMMAND_MAX_REPEATING && command->repeating[i]; i++) {
        struct repeats *repeats = &invocation->repeats[i];
        if (strcmp(command->options[index].name, command->repeating[i]) != 0)
            continue;
        if (repeats->count == COMMAND_MAX_REPEATS)
            return false;
        repeats->values[repeats->count++] = optarg;
    }
    return true;
}

int command_parse(struct invocation *invocation, int argc, char **argv, bool *wants_help)
{
    const struct command *command = invocation->command;
    struct option options[COMMAND_MAX_OPTIONS + 3] = {{0}};

    list_options(command, options);
    optind = 0;
    for (int found; (found = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
        if (found >= OPTION_FIRST_OWN) {
            if (!note_option(invocation, (size_t)(found - OPTION_FIRST_OWN)))
                return refuse(command, "too many uses of", argv[optind - 1]);
        } else if (found == OPTION_ENV_FILE) {
            invocation->env_file = optarg;
        } else if (found == 'h') {
            *wants_help = true;
        } else {
            /* In a run of letters such as -xy, optind has not moved on yet. */
            bool is_letter = optopt > 0 && optopt < OPTION_ENV_FILE && optopt != 'h';
            return refuse(command, found == ':' ? "a value must follow" : "unknown option",
                          is_letter ? (char[]){'-', (char)optopt, '\0'} : argv[optind - 1]);
        }
    }
    invocation->operands = argv + optind;
    invocation->operand_count = (size_t)(argc - optind);
    if (invocation->operand_count > 0 && !command->operands)
        return refuse(command, "unexpected argument", argv[optind]);
    return 0;
}
