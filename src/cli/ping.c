#include <stdio.h>
#include <sysexits.h>

#include "base/diag.h"
#include "cli/commands.h"
#include "cli/key_values.h"
#include "cli/site_ping.h"
#include "cli/workspace.h"
#include "pool/ping.h"

enum { OPTION_FORMAT, OPTION_URL, OPTION_NETRC, OPTION_HEADERS };

static void print_state(bool as_json, const char *state)
{
    if (!as_json) {
        puts(state);
        return;
    }
    json_t *answer = json_pack("{so}", "state", key_values_make_string(state));
    json_dumpf(answer, stdout, 0);
    putchar('\n');
    json_decref(answer);
}

static int ping_socket(const struct settings *settings, bool as_json)
{
    struct ping_reply reply;
    struct problem problem;

    if (ping_pool(settings, &reply, &problem) != PING_ANSWERED) {
        diag_error("%s", problem.text);
        return EX_UNAVAILABLE;
    }
    print_state(as_json, reply.state);
    return reply.ready ? EX_OK : EX_UNAVAILABLE;
}

static void tell(const struct findings *findings, settings_warner *say)
{
    for (size_t i = 0; i < findings->count; i++)
        say("%s. %s", findings->list[i].what.text, findings->list[i].remedy.text);
}

static int ping_site(const struct site_access *site, bool as_json)
{
    struct site_ping result = {0};

    site_ping(site, &result);
    tell(&result.failures, diag_error);
    tell(&result.warnings, diag_warning);
    if (!result.state)
        return EX_UNAVAILABLE;
    if (strcmp(result.state, "disabled") == 0)
        diag_warning("the pool answers, but recording is off; run usagelog enable, or unset "
                     "USAGE_RECORDING_DISABLED in usagelog.env and reload");
    print_state(as_json, result.state);
    return EX_OK;
}

static int ping(struct workspace *workspace, const struct invocation *invocation)
{
    const char *const *options = invocation->options;
    struct site_options given = {options[OPTION_URL], options[OPTION_NETRC],
                                 options[OPTION_HEADERS]};
    struct site_access site;
    struct key_values values;

    if (!key_values_choose_format(&values, options[OPTION_FORMAT]))
        return EX_USAGE;
    int status = site_access_read(&site, given, &workspace->settings);
    if (status == EX_OK)
        status = given.url ? ping_site(&site, values.is_json)
                           : ping_socket(&workspace->settings, values.is_json);
    site_access_wipe(&site);
    return status;
}

static int run(const struct invocation *invocation)
{
    return workspace_run(invocation, WORKSPACE_SETTINGS, ping);
}

const struct command ping_command = {
    .name = "ping",
    .summary = "Ask the pool whether it is ready",
    .description =
        "Asks for readyz over the pool's own socket, and prints ok, degraded (Redis is "
        "away, or every batch fails) or unavailable (the volume fails). Exits 0 for the first two, "
        "and 69 for "
        "the third or if no pool answers within 3 seconds.\n"
        "With --url it goes the visitor's way instead, through every proxy, and records nothing. "
        "It exits 69 with the likely cause if a new visitor's batch would fail, or if the "
        "visitor's page or download may be cached. Otherwise it prints ok or disabled.",
    .options =
        {
            [OPTION_FORMAT] = KEY_VALUES_FORMAT_OPTION,
            [OPTION_URL] = SITE_URL_OPTION,
            [OPTION_NETRC] = SITE_NETRC_OPTION,
            [OPTION_HEADERS] = SITE_HEADERS_OPTION,
        },
    .examples = "usagelog ping\n"
                "usagelog ping --url https://example.com/visualizer/",
    .run = run,
};
