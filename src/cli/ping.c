#include <stdio.h>
#include <sysexits.h>

#include "base/diag.h"
#include "cli/commands.h"
#include "cli/facts.h"
#include "cli/workspace.h"
#include "server/ping.h"

static int ping(struct workspace *workspace, const struct invocation *invocation)
{
    struct facts facts;
    struct ping_reply reply;
    struct problem problem;

    if (!facts_choose_format(&facts, invocation->options[0]))
        return EX_USAGE;
    if (!ping_pool(&workspace->settings, &reply, &problem)) {
        diag_error("%s", problem.text);
        return EX_UNAVAILABLE;
    }
    printf(facts.json ? "{\"state\": \"%s\"}\n" : "%s\n", reply.state);
    return reply.ready ? EX_OK : EX_UNAVAILABLE;
}

static int run(const struct invocation *invocation)
{
    return workspace_run(invocation, WORKSPACE_SETTINGS, ping);
}

const struct command ping_command = {
    .name = "ping",
    .summary = "Ask the pool whether it is ready",
    .description = "Asks for readyz over the pool's own socket, and prints ok, degraded (Redis is "
                   "away) or unavailable (the volume fails). Exits 0 for the first two, and 69 for "
                   "the third or if no pool answers within 3 seconds.",
    .options = {FACTS_FORMAT_OPTION},
    .examples = "usagelog ping",
    .run = run,
};
