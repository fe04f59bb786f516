/* What most commands work on: the settings, the root and the schema. */
#pragma once

#include "base/problem.h"
#include "cli/command.h"
#include "config/settings.h"
#include "events/schema.h"
#include "store/root.h"

struct workspace {
    struct settings settings;
    struct root root; /* not open yet: what a missing root means is up to the command */
    struct schema schema;
};

enum workspace_need {
    WORKSPACE_SETTINGS,
    WORKSPACE_SCHEMA, /* and the settings */
};

typedef int workspace_job(struct workspace *workspace, const struct invocation *invocation);

/* Loads the settings and the schema as `need` says. `warn` may be NULL. Free it even on failure. */
MUST_CHECK bool workspace_load(struct workspace *workspace, const char *env_file,
                               enum workspace_need need, settings_warner *warn,
                               struct problem *problem);
void workspace_free(struct workspace *workspace);

/* Gives `workspace`, whose root is not open, the settings and the schema of `from`. */
void workspace_replace(struct workspace *workspace, struct workspace *from);

/* Returns what `job` does, or EX_CONFIG after saying why the workspace could not be loaded. */
int workspace_run(const struct invocation *invocation, enum workspace_need need,
                  workspace_job *job);

/*
 * False if the root holds the other mode's data, which this mode would take for no data at all.
 * A root that cannot be listed passes, and fails whatever reads it next.
 */
MUST_CHECK bool workspace_check_mode(const struct workspace *workspace, struct problem *problem);

/* Says why the root could not be opened or listed, and returns a sysexits code. */
int workspace_refuse_root(const struct workspace *workspace, int error);

/* For a command that a local install has no use for. False after saying so. */
MUST_CHECK bool workspace_is_hosted(const struct workspace *workspace,
                                    const struct invocation *invocation);

/* Opens the root for such a command. Returns a sysexits code, after saying what failed. */
MUST_CHECK int workspace_open_hosted(struct workspace *workspace,
                                     const struct invocation *invocation);
