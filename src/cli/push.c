/* The command push, which exports the totals once, or shows what an export would send. */
#include "export/push.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sysexits.h>

#include "base/clock.h"
#include "base/diag.h"
#include "cli/commands.h"
#include "cli/workspace.h"
#include "export/consent.h"

#define PLACEHOLDER_ID "00000000000000000000000000000000"

enum { OPTION_PRINT };

static int conclude(enum push_result result, const struct problem *problem)
{
    if (result == PUSH_FAILED)
        diag_error("export failed: %s", problem->text);
    else if (result == PUSH_PARTIAL)
        diag_warning("export is incomplete: %s", problem->text);
    else if (result == PUSH_REMARKED)
        diag_info("export was accepted, with a message: %s", problem->text);
    return result == PUSH_FAILED ? EX_UNAVAILABLE : EX_OK;
}

static int print_payload(const struct workspace *workspace, const char *machine_id)
{
    struct problem problem;
    char *payload;

    if (!machine_id[0])
        diag_info("zeros stand for the machine_id that the first push will draw");
    enum push_result result = push_prepare(&payload, &workspace->settings, &workspace->schema,
                                           machine_id[0] ? machine_id : PLACEHOLDER_ID, &problem);
    if (payload)
        puts(payload);
    free(payload);
    return conclude(result, &problem);
}

static int send_payload(const struct workspace *workspace, const struct collection *collection)
{
    struct time_limit time_limit = {.deadline_ms = clock_now_ms() + PUSH_TIMEOUT_MS, .stop_fd = -1};
    struct problem problem;
    int64_t wait_seconds;

    signal(SIGCHLD, SIG_DFL); /* if our caller left it ignored, curl's status would be lost */
    enum push_result result = push_send(collection, &workspace->settings, &workspace->schema,
                                        &time_limit, &wait_seconds, &problem);
    if (result != PUSH_FAILED)
        printf("Pushed once (local mode, root %s).\n", workspace->settings.root);
    return conclude(result, &problem);
}

static int push(struct workspace *workspace, const struct invocation *invocation)
{
    bool print = invocation->options[OPTION_PRINT] != NULL;
    struct collection collection;
    struct problem problem;
    enum consent consent = consent_read(&collection, &workspace->settings,
                                        print ? CONSENT_READ_ONLY : CONSENT_MAINTAIN, &problem);

    /* Whoever is deciding whether to opt in wants to see the payload first. */
    if (print && consent == CONSENT_ABSENT) {
        diag_info("export is off, so this is only a preview: %s", problem.text);
    } else if (consent != CONSENT_GIVEN) {
        diag_error("export is off: %s", problem.text);
        return EX_CONFIG;
    }
    collection_warn(&collection);
    int status = print ? print_payload(workspace, collection.machine_id)
                       : send_payload(workspace, &collection);
    collection_wipe(&collection);
    return status;
}

static int run(const struct invocation *invocation)
{
    return workspace_run(invocation, WORKSPACE_SCHEMA, push);
}

const struct command push_command = {
    .name = "push",
    .summary = "Export a local install's totals now",
    .description = "Sends the totals once, as OTLP/HTTP JSON, to the endpoint that collection.json "
                   "in the root names. It is for a local install only, and obeys both opt-outs.\n"
                   "It exits 78 if the export is off or misconfigured, and 69 if sending fails.",
    .options = {[OPTION_PRINT] = {"print", NULL,
                                  "Show the exact payload, and send and write nothing. This works "
                                  "before you opt in, too."}},
    .examples = "usagelog push --print\n"
                "usagelog push",
    .run = run,
};
