/*
 * What a command of `usagelog` is. One description drives its parsing, --help, the man page and
 * the shell completion.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { COMMAND_MAX_OPTIONS = 12, COMMAND_MAX_REPEATING = 3, COMMAND_MAX_REPEATS = 1024 };

struct workspace;

struct command_option {
    const char *name;     /* without the dashes */
    const char *argument; /* such as "FILE" or "table|json"; NULL for a flag */
    const char *help;
};

/* Every value of an option that may be repeated. */
struct repeats {
    const char *values[COMMAND_MAX_REPEATS];
    size_t count;
};

struct invocation {
    const struct command *command;
    const char *env_file;     /* NULL for the default */
    struct workspace *loaded; /* if not NULL, used in place of the env file and schema */
    /* By index in the command's options: NULL if not given, "" for a flag that is. */
    const char *options[COMMAND_MAX_OPTIONS];
    struct repeats repeats[COMMAND_MAX_REPEATING]; /* by index in the command's `repeating` */
    char **operands;
    size_t operand_count;
};

struct command {
    const char *name;     /* NULL for usagelogd, which is a program of its own */
    const char *operands; /* as the usage line shows them; NULL if it takes none */
    const char *summary;
    const char *description;                            /* paragraphs end in '\n' */
    struct command_option options[COMMAND_MAX_OPTIONS]; /* the unused ones are zero */
    const char *repeating[COMMAND_MAX_REPEATING];    /* the names of options that may be repeated */
    const char *examples;                            /* one on each line */
    int (*run)(const struct invocation *invocation); /* returns a sysexits code */
};

size_t command_option_count(const struct command *command);

/*
 * Fills `invocation` from the words after the command's name. Returns 0, or EX_USAGE after saying
 * what is wrong. `wants_help` is set for --help.
 */
int command_parse(struct invocation *invocation, int argc, char **argv, bool *wants_help);
