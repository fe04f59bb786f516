/* The command routes, which prints nginx's routes.conf for the BASE_PATH in force. */
#include <stdio.h>
#include <sysexits.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/workspace.h"

enum { OPTION_OUTPUT };

static const char shipped_routes[] = {
#include "nginx/routes.conf.inc"
};

static void write_routes(FILE *stream, const char *base_path)
{
    struct text rest = text_from(shipped_routes);

    fprintf(stream,
            "# Made by `usagelog routes` for BASE_PATH=%s. Include it in place of routes.conf,\n"
            "# and make it again after an upgrade.\n",
            base_path);
    while (text_take(&rest, '\n').length > 0)
        continue; /* the shipped file's own heading */
    fputc('\n', stream);
    while (rest.length > 0) {
        struct text line = text_take(&rest, '\n');
        if (text_skip(&line, TEXT("location = /")))
            fprintf(stream, "location = %s", base_path);
        fprintf(stream, "%.*s\n", TEXT_ARGS(line));
    }
}

static int print_routes(struct workspace *workspace, const struct invocation *invocation)
{
    struct output output;
    int status = output_open(&output, invocation->options[OPTION_OUTPUT], workspace->settings.root);

    if (status != EX_OK)
        return status;
    write_routes(output.stream, workspace->settings.base_path);
    return output_close(&output, EX_OK);
}

static int run(const struct invocation *invocation)
{
    return workspace_run(invocation, WORKSPACE_SETTINGS, print_routes);
}

const struct command routes_command = {
    .name = "routes",
    .summary = "Print nginx's routes for the BASE_PATH in force",
    .description = "Prints routes.conf with BASE_PATH in front of each path. Keep it under a name "
                   "of your own, and include that in the site's server block. An upgrade then "
                   "conflicts with no edit: just run this again.",
    .options = {[OPTION_OUTPUT] = OUTPUT_OPTION},
    .examples = "usagelog routes --output /etc/nginx/usagelog/site-routes.conf",
    .run = run,
};
