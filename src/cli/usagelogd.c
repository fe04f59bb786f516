/* The main of the pool: checks everything, and only then makes a socket and starts the master. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sodium.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sysexits.h>

#include "base/diag.h"
#include "base/file.h"
#include "cli/help.h"
#include "cli/uncounted.h"
#include "config/setting_table.h"
#include "local/launch.h"
#include "pool/detach.h"
#include "pool/master.h"
#include "pool/preflight.h"

enum { OPTION_CHECK, OPTION_DAEMON, OPTION_WATCH, OPTION_VERSION };

/*
 * A core dump would hold the key and visitors' cookies. RLIMIT_CORE stops only a core that goes to
 * a file. PR_SET_DUMPABLE stops any, but also shuts out the user's own strace and perf. So that is
 * used only if cores go to a program or a socket, or if we cannot tell.
 */
static void forbid_cores(void)
{
    struct file_content pattern = {0};

    if (setrlimit(RLIMIT_CORE, &(struct rlimit){0}) != 0 ||
        file_read(AT_FDCWD, "/proc/sys/kernel/core_pattern", 0, PATH_MAX, &pattern) != 0 ||
        strchr("|@", pattern.data[0]))
        prctl(PR_SET_DUMPABLE, 0);
    file_content_free(&pattern);
}

static int check(struct config *config)
{
    launch_choose_companion(&config->settings, CONSENT_READ_ONLY);
    preflight_warn(config);
    uncounted_warn(config);
    preflight_print_settings(config);
    config_free(config);
    return fflush(stdout) == 0 ? EX_OK : EX_IOERR;
}

static int serve(const struct invocation *invocation, struct config *config,
                 struct listener *listener, struct watch *watch)
{
    struct master_plan plan = {
        .env_file = invocation->env_file, .listener = listener, .ready_fd = -1, .watch = watch};
    struct problem problem;

    plan.shared = shared_create();
    if (plan.shared)
        shared_publish(plan.shared, config);
    config_free(config);
    if (!plan.shared ||
        (invocation->options[OPTION_DAEMON] && (plan.ready_fd = detach_from_caller()) < 0)) {
        diag_error("cannot start: %s", strerror(errno));
        return EX_OSERR;
    }
    master_hold_signals();
    if (!listener_open(listener, &problem)) {
        diag_error("cannot listen on %s: %s", plan.shared->config.settings.listen, problem.text);
        return EX_CONFIG;
    }
    preflight_report_recording(&plan.shared->config.settings);
    preflight_hold_room(&plan.shared->config.settings);
    launch_record(&plan.shared->config, &plan.shared->stamp);
    plan.companion = launch_choose_companion(&plan.shared->config.settings, CONSENT_MAINTAIN);
    master_run(&plan);
    return EX_OK;
}

static int run(const struct invocation *invocation)
{
    bool watches = invocation->options[OPTION_WATCH] != NULL;
    struct watch watch;
    struct listener listener;
    struct problem problem;

    if (invocation->options[OPTION_VERSION])
        return puts("usagelogd " PACKAGE_VERSION " (tls)") < 0 ? EX_IOERR : EX_OK;
    if (watches)
        watch_start(&watch, invocation->env_file);

    struct config *config = config_load(invocation->env_file, NULL, &problem);
    if (!config || !listener_plan(&listener, config, &problem) ||
        !preflight_check_root(&config->settings, &problem) || !launch_check(config, &problem)) {
        diag_error("%s", problem.text);
        config_free(config);
        return EX_CONFIG;
    }
    if (!invocation->options[OPTION_CHECK])
        return serve(invocation, config, &listener, watches ? &watch : NULL);
    preflight_report_recording(&config->settings);
    return check(config);
}

static const struct command pool_command = {
    .description = "Records usage events that nginx passes on over FastCGI. It runs in the "
                   "foreground and logs to standard error. SIGHUP rereads the env file, the keys "
                   "and the schema; SIGTERM, SIGINT and SIGQUIT stop it once the requests in "
                   "flight are answered.",
    .options =
        {
            [OPTION_CHECK] = {"check", NULL,
                              "Check the settings, the schema, the volume and Redis, warn of "
                              "stored lines that the schema does not count, print the settings "
                              "without secrets, and exit."},
            [OPTION_DAEMON] =
                {"daemon", NULL,
                 "Go into the background once ready. Diagnostics still go to standard error."},
            [OPTION_WATCH] = {"watch", NULL,
                              "Also reload, within 3 seconds, when the env file, the key file or "
                              "the schema changes."},
            [OPTION_VERSION] = {"version", NULL, "Print the version and exit."},
        },
    .examples = "usagelogd --env-file /srv/visualizer/.env --check\n"
                "usagelogd --daemon 2>>usagelogd.log",
};

static void print_help(void)
{
    help_print_command(&pool_command);
    printf("\nSettings, from the environment and then from FILE, which by default is\n%s:\n",
           SETTINGS_DEFAULT_ENV_FILE);
    for (size_t i = 0; i < setting_count; i++) {
        const struct setting *setting = &setting_table[i];
        char text[SETTINGS_PATH_BYTES];

        snprintf(text, sizeof text, "%s Default: %s.", setting->help, setting_default(setting));
        printf("  %s\n", setting->name);
        help_print_wrapped(text, 6);
    }
}

int main(int argc, char **argv)
{
    struct invocation invocation = {.command = &pool_command};
    bool wants_help = false;

    forbid_cores();
    if (sodium_init() < 0) {
        diag_error("libsodium cannot start");
        return EX_OSERR;
    }
    int status = command_parse(&invocation, argc, argv, &wants_help);
    if (status != EX_OK)
        return status;
    if (!wants_help)
        return run(&invocation);
    print_help();
    return EX_OK;
}
