#include "cli/workspace.h"

#include <errno.h>
#include <sodium.h>
#include <sysexits.h>

#include "base/diag.h"
#include "events/schema_file.h"
#include "store/log_list.h"

bool workspace_load(struct workspace *workspace, const char *env_file, enum workspace_need need,
                    settings_warner *warn, struct problem *problem)
{
    *workspace = (struct workspace){0};
    bool loaded = settings_load(&workspace->settings, env_file, warn, problem);
    root_init_from(&workspace->root, &workspace->settings);
    return loaded &&
           (need != WORKSPACE_SCHEMA ||
            schema_file_load(&workspace->schema, workspace->settings.schema_path, problem));
}

void workspace_free(struct workspace *workspace)
{
    schema_free(&workspace->schema);
    root_close(&workspace->root);
    sodium_memzero(&workspace->settings, sizeof workspace->settings);
}

void workspace_replace(struct workspace *workspace, struct workspace *from)
{
    schema_free(&workspace->schema);
    workspace->settings = from->settings;
    workspace->schema = from->schema;
    from->schema = (struct schema){0};
}

int workspace_run(const struct invocation *invocation, enum workspace_need need, workspace_job *job)
{
    struct workspace workspace;
    struct problem problem;
    int status = EX_CONFIG;

    if (invocation->loaded)
        return job(invocation->loaded, invocation);
    if (workspace_load(&workspace, invocation->env_file, need, diag_warning, &problem))
        status = job(&workspace, invocation);
    else
        diag_error("%s", problem.text);
    workspace_free(&workspace);
    return status;
}

bool workspace_check_mode(const struct workspace *workspace, struct problem *problem)
{
    const struct settings *settings = &workspace->settings;
    struct root root;

    root_init_from(&root, settings);
    enum log_list_kind kind = root_refresh(&root) == 0 ? log_list_kind_of(&root) : LOG_LIST_NOTHING;
    root_close(&root);
    if (kind == LOG_LIST_HOSTED && root.is_local)
        return FAIL(problem, "%s holds a hosted site's logs or ledger, but SERVER_MODE is not true",
                    settings->root);
    if (kind == LOG_LIST_LOCAL && !root.is_local)
        return FAIL(problem, "%s holds only a local install's events.log, but SERVER_MODE is true",
                    settings->root);
    return true;
}

int workspace_refuse_root(const struct workspace *workspace, int error)
{
    diag_error("cannot read %s (%s mode): %s; %s", workspace->settings.root,
               settings_mode_name(&workspace->settings), strerror(error),
               error == EACCES ? "run this as the root's owner"
                               : "mount the volume, or correct USAGE_DIR");
    return error == EACCES ? EX_NOPERM : EX_NOINPUT;
}

bool workspace_is_hosted(const struct workspace *workspace, const struct invocation *invocation)
{
    const struct settings *settings = &workspace->settings;

    if (settings->hosted)
        return true;
    diag_error("%s is for hosted mode, and this is local mode (root %s); set SERVER_MODE. A local "
               "log needs only compact",
               invocation->command->name, settings->root);
    return false;
}

int workspace_open_hosted(struct workspace *workspace, const struct invocation *invocation)
{
    struct problem problem;

    if (!workspace_is_hosted(workspace, invocation))
        return EX_CONFIG;
    if (!workspace_check_mode(workspace, &problem)) {
        diag_error("%s", problem.text);
        return EX_CONFIG;
    }
    int error = root_refresh(&workspace->root);
    return error ? workspace_refuse_root(workspace, error) : EX_OK;
}
