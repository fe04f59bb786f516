#include "cli/workspace.h"

#include <errno.h>
#include <sodium.h>
#include <sysexits.h>

#include "base/diag.h"
#include "events/schema_file.h"
#include "store/taken.h"

struct contents {
    bool hosted, local;
};

int workspace_run(const struct invocation *invocation, enum workspace_need need, workspace_job *job)
{
    struct workspace workspace = {0};
    struct problem problem;
    int status = EX_CONFIG;

    root_init(&workspace.root, workspace.settings.root);
    if (settings_load(&workspace.settings, invocation->env_file, diag_warning, &problem) &&
        (need != WORKSPACE_SCHEMA ||
         schema_file_load(&workspace.schema, workspace.settings.schema_path, &problem)))
        status = job(&workspace, invocation);
    else
        diag_error("%s", problem.text);
    schema_free(&workspace.schema);
    root_close(&workspace.root);
    sodium_memzero(&workspace.settings, sizeof workspace.settings);
    return status;
}

static bool note_name(const char *name, void *context)
{
    struct contents *contents = context;
    struct log_id id;

    contents->local |= strcmp(name, ROOT_LOG_NAME) == 0;
    contents->hosted = strcmp(name, ROOT_LEDGER_NAME) == 0 || log_id_parse(&id, text_from(name)) ||
                       taken_parse_name(&id, text_from(name));
    return !contents->hosted;
}

/* A root with both is a hosted one, where one command in the wrong mode has left a local log. */
bool workspace_check_mode(const struct workspace *workspace, struct problem *problem)
{
    const struct settings *settings = &workspace->settings;
    struct contents contents = {0};
    struct root root;

    root_init(&root, settings->root);
    bool listed = root_refresh(&root) == 0 && root_each_name(&root, note_name, &contents) == 0;
    root_close(&root);
    if (!listed || contents.hosted == settings->hosted)
        return true;
    if (contents.hosted)
        return FAIL(problem, "%s holds a hosted site's logs or ledger, but SERVER_MODE is not true",
                    settings->root);
    return !contents.local ||
           FAIL(problem,
                "%s holds only a local install's " ROOT_LOG_NAME ", but SERVER_MODE is true",
                settings->root);
}

int workspace_refuse_root(const struct workspace *workspace, int error)
{
    diag_error("cannot read %s (%s mode): %s; %s", workspace->settings.root,
               settings_mode_name(&workspace->settings), strerror(error),
               error == EACCES ? "run this as the root's owner"
                               : "mount the volume, or correct USAGE_DIR");
    return error == EACCES ? EX_NOPERM : EX_NOINPUT;
}
