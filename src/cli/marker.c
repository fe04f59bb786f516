/* The commands disable and enable, which make and remove the root's marker. */
#include <errno.h>
#include <stdio.h>
#include <sysexits.h>

#include "base/diag.h"
#include "cli/commands.h"
#include "cli/workspace.h"

static int change_marker(struct root *root, bool disable)
{
    int error = disable ? root_create(root) : root_refresh(root);

    if (!disable && root_is_yet_to_be_made(root, error))
        return 0;
    return error ? error : root_set_disabled(root, disable);
}

static int set_marker(struct workspace *workspace, const struct invocation *invocation)
{
    const struct settings *settings = &workspace->settings;
    bool disable = invocation->command == &disable_command;
    int error = change_marker(&workspace->root, disable);

    if (error) {
        diag_error("cannot change the marker in %s (%s mode): %s; check USAGE_DIR", settings->root,
                   settings_mode_name(settings), strerror(error));
        return error == EACCES ? EX_NOPERM : EX_CANTCREAT;
    }
    if (!disable && settings->opt_out.active)
        printf("The marker is gone, but USAGE_RECORDING_DISABLED keeps recording off");
    else
        printf("Recording is %s", disable ? "disabled" : "enabled");
    printf(" (%s mode, root %s).\n", settings_mode_name(settings), settings->root);
    return EX_OK;
}

static int run(const struct invocation *invocation)
{
    return workspace_run(invocation, WORKSPACE_SETTINGS, set_marker);
}

const struct command disable_command = {
    .name = "disable",
    .summary = "Stop recording",
    .description = "Makes the file `disabled` in the root. Recording and export stop at once, with "
                   "no restart. The logs stay.",
    .examples = "usagelog disable",
    .run = run,
};

const struct command enable_command = {
    .name = "enable",
    .summary = "Resume recording",
    .description = "Removes the file `disabled` from the root. Recording resumes at the next "
                   "request, unless USAGE_RECORDING_DISABLED is set.",
    .examples = "usagelog enable",
    .run = run,
};
