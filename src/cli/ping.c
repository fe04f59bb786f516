#include <stdio.h>
#include <sysexits.h>

#include "base/diag.h"
#include "cli/commands.h"
#include "cli/facts.h"
#include "cli/site_ping.h"
#include "cli/workspace.h"
#include "pool/ping.h"

enum { OPTION_FORMAT, OPTION_URL };

static int ping(struct workspace *workspace, const struct invocation *invocation)
{
    const char *url = invocation->options[OPTION_URL];
    const char *state = NULL;
    struct facts facts;
    struct endpoint route;
    struct ping_reply reply = {.ready = true};
    struct problem problem;

    if (!facts_choose_format(&facts, invocation->options[OPTION_FORMAT]))
        return EX_USAGE;
    if (url && !site_ping_find_route(&route, url)) {
        diag_error("--url: expected the site's address, such as https://example.com/visualizer/, "
                   "with no credentials, query or fragment");
        return EX_USAGE;
    }
    if (url)
        state = site_ping(&route, &workspace->settings, &problem);
    else if (ping_pool(&workspace->settings, &reply, &problem) == PING_ANSWERED)
        state = reply.state;
    if (!state) {
        diag_error("%s", problem.text);
        return EX_UNAVAILABLE;
    }
    printf(facts.json ? "{\"state\": \"%s\"}\n" : "%s\n", state);
    return reply.ready ? EX_OK : EX_UNAVAILABLE;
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
        "If the pool answers, it prints ok or disabled and exits 0. Otherwise it exits 69 with the "
        "likely cause.",
    .options =
        {
            [OPTION_FORMAT] = FACTS_FORMAT_OPTION,
            [OPTION_URL] = {"url", "URL", "The site's address, with its BASE_PATH. Needs curl."},
        },
    .examples = "usagelog ping\n"
                "usagelog ping --url https://example.com/visualizer/",
    .run = run,
};
