/* The main of the operator's tool: finds the command and runs it. */
#include <errno.h>
#include <getopt.h>
#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <sysexits.h>

#include "base/diag.h"
#include "cli/commands.h"
#include "cli/help.h"
#include "config/settings.h"

static void print_help(void)
{
    printf("Usage: usagelog [--env-file FILE] COMMAND [OPTION]...\n\nCommands:\n");
    for (size_t i = 0; commands[i]; i++)
        printf("  %-9s %s\n", commands[i]->name, commands[i]->summary);
    printf("\n`usagelog COMMAND --help` gives a command's options and examples.\n"
           "Settings come from the environment, then from FILE, which by default is\n%s.\n"
           "`usagelogd --help` lists them.\n",
           SETTINGS_DEFAULT_ENV_FILE);
}

static int run_command(struct invocation *invocation, int argc, char **argv)
{
    bool wants_help = false;

    for (size_t i = 0; commands[i]; i++)
        if (strcmp(argv[0], commands[i]->name) == 0)
            invocation->command = commands[i];
    if (!invocation->command) {
        diag_error("unknown command %s; see usagelog --help", argv[0]);
        return EX_USAGE;
    }
    int status = command_parse(invocation, argc, argv, &wants_help);
    if (status != EX_OK)
        return status;
    if (!wants_help)
        return invocation->command->run(invocation);
    help_print_command(invocation->command);
    return EX_OK;
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {
        {"env-file", required_argument, NULL, 'e'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'v'},
        {0},
    };
    struct invocation invocation = {0};
    int found;

    while ((found = getopt_long(argc, argv, "+h", options, NULL)) == 'e')
        invocation.env_file = optarg;
    if (found == -1 && optind < argc)
        return run_command(&invocation, argc - optind, argv + optind);
    if (found == 'h')
        print_help();
    else if (found == 'v')
        puts("usagelog " PACKAGE_VERSION);
    else
        diag_error("expected a command; see usagelog --help");
    return found == 'h' || found == 'v' ? EX_OK : EX_USAGE;
}

int main(int argc, char **argv)
{
    if (sodium_init() < 0) {
        diag_error("libsodium cannot start");
        return EX_OSERR;
    }
    signal(SIGXFSZ, SIG_IGN); /* a file size limit is then an error like a full disk */

    int status = run(argc, argv);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    diag_error("cannot write to standard output: %s", strerror(errno));
    return EX_IOERR;
}
